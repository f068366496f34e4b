#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "agg/view/exact.h"
#include "agg/view/text.h"
#include "agg/view/text_layout.h"
#include "agg/view/view.h"

struct row {
    const char *name;
    double rank;
    double energy_j;
    bool estimated;
};

static const struct jm_column columns[] = {
    {"name", JM_KIND_TEXT},
    {"rank", JM_KIND_INTEGER},
    {"energy_j", JM_KIND_JOULES},
};

static const struct row sample[] = {
    {"n10", 0, 1500.5, false},
    {"n2", 1, NAN, false},
    {"n2", 2, 20, true},
};

static void get_row(const void *source, size_t index, struct jm_value *values)
{
    const struct row *row = (const struct row *)source + index;

    values[0] = jm_string(row->name);
    values[1] = jm_number(row->rank);
    values[2] = jm_estimate(row->energy_j, row->estimated);
}

static struct jm_table make_table(const struct row *rows, size_t count)
{
    return (struct jm_table){.columns = columns,
                             .column_count = JM_COUNT(columns),
                             .row_count = count,
                             .source = rows,
                             .get_row = get_row};
}

static char *render(struct jm_table table, const char *format, const char *keys,
                    int (*write)(const struct jm_view *, FILE *))
{
    struct jm_view view = {.table = &table};
    struct jm_error error;
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    assert_int_equal(jm_view_choose_columns(&view, format, &error), 0);
    if (keys)
        assert_int_equal(jm_view_choose_keys(&view, keys, &error), 0);
    assert_int_equal(jm_view_sort(&view), 0);
    assert_int_equal(write(&view, out), 0);
    fclose(out);
    jm_view_clear(&view);
    return text;
}

static void expect(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    free(text);
}

static void formats_units(void **state)
{
    static const struct {
        enum jm_kind kind;
        double number;
        const char *text;
    } cases[] = {
        {JM_KIND_SECONDS, 0, "0 s"},
        {JM_KIND_SECONDS, 2.5e-7, "250 ns"},
        {JM_KIND_SECONDS, 0.9996, "1.00 s"},
        {JM_KIND_SECONDS, 12.34, "12.3 s"},
        {JM_KIND_SECONDS, 125, "2m05s"},
        {JM_KIND_SECONDS, 3599.7, "1h00m"},
        {JM_KIND_SECONDS, 30 * 86400 + 7200, "30d02h"},
        {JM_KIND_BYTES, 8, "8 B"},
        {JM_KIND_BYTES, 1536, "1.50 KiB"},
        {JM_KIND_BYTES_PER_S, 2.5e10, "25.0 GB/s"},
        {JM_KIND_JOULES, 0.0004, "0.0004 J"},
        {JM_KIND_JOULES, 999.9, "1.00 kJ"},
        {JM_KIND_JOULES, NAN, "-"},
        {JM_KIND_JOULES, 1e300, "1e+288 TJ"},
        {JM_KIND_WATTS, INFINITY, "-"},
        {JM_KIND_SHARE, 0.034, "3.4%"},
        {JM_KIND_SHARE, 1, "100%"},
        {JM_KIND_INTEGER, 123456789012, "123456789012"},
        {JM_KIND_FLAG, 1, "yes"},
        {JM_KIND_TIME, 1e300, "1e+300"},
    };

    (void)state;
    for (size_t i = 0; i < JM_COUNT(cases); i++)
        assert_string_equal(
            jm_value_format(cases[i].kind, jm_number(cases[i].number)).text,
            cases[i].text);
}

static void writes_each_form(void **state)
{
    struct jm_table table = make_table(sample, JM_COUNT(sample));

    (void)state;
    expect(render(table, "all", NULL, jm_view_write_text),
           "NAME  RANK   ENERGY\n"
           "n10      0  1.50 kJ\n"
           "n2       1        -\n"
           "n2       2  ~20.0 J\n");
    expect(render(table, "all", NULL, jm_view_write_csv),
           "name,rank,energy_j\nn10,0,1500.5\nn2,1,\nn2,2,20\n");
    expect(render(table, "rank,energy", NULL, jm_view_write_json),
           "[\n"
           "  {\"rank\": 0, \"energy_j\": 1500.5},\n"
           "  {\"rank\": 1, \"energy_j\": null},\n"
           "  {\"rank\": 2, \"energy_j\": 20.0}\n"
           "]\n");
}

static void writes_no_rows(void **state)
{
    struct jm_table table = make_table(sample, 0);

    (void)state;
    expect(render(table, "all", "rank", jm_view_write_text), "");
    expect(render(table, "rank", NULL, jm_view_write_csv), "rank\n");
    expect(render(table, "all", NULL, jm_view_write_json), "[]\n");
}

static void sorts_missing_last(void **state)
{
    static const char *const cases[][2] = {
        {"energy_j", "rank\n2\n0\n1\n"},
        {"-energy_j", "rank\n0\n2\n1\n"},
        {"name", "rank\n1\n2\n0\n"},
        {" +Name , -RANK,", "rank\n2\n1\n0\n"},
    };

    (void)state;
    for (size_t i = 0; i < JM_COUNT(cases); i++)
        expect(render(make_table(sample, JM_COUNT(sample)), "rank", cases[i][0],
                      jm_view_write_csv),
               cases[i][1]);
}

static void obeys_widths(void **state)
{
    (void)state;
    expect(render(make_table(sample, 2), "Name%-2, rank % 6", NULL,
                  jm_view_write_text),
           "N+    RANK\n"
           "n+       0\n"
           "n2       1\n");
}

static void refuses_bad_formats(void **state)
{
    static const char *const cases[][2] = {
        {"rnak",
         "(did you mean 'rank'?); the columns are name, rank, energy_j"},
        {"rank%x", "width"},
        {"rank%", "width"},
        {"rank%99999999999999999999", "width"},
        {" , ", "empty"},
    };
    struct jm_table table = make_table(sample, 0);
    struct jm_view view = {.table = &table};
    struct jm_error error;

    (void)state;
    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        assert_int_equal(jm_view_choose_columns(&view, cases[i][0], &error),
                         -1);
        assert_non_null(strstr(error.text, cases[i][1]));
    }
}

static void keeps_text_harmless(void **state)
{
    static const struct row rows[] = {
        {"=cmd(\"a\",1)"}, {"\033[2J\n"}, {"\xff\xc2\x9b"}, {"\xc2\x9bé"}, {""},
    };
    struct jm_table table = make_table(rows, JM_COUNT(rows));

    (void)state;
    expect(render(table, "name", NULL, jm_view_write_csv),
           "name\n\"'=cmd(\"\"a\"\",1)\"\n\\x1b[2J\\x0a\n\\xff\\xc2\\x9b\n"
           "\\xc2\\x9bé\n\"\"\n");
    expect(render(table, "name,rank", NULL, jm_view_write_text),
           "NAME          RANK\n"
           "=cmd(\"a\",1)      0\n"
           "\\x1b[2J\\x0a      0\n"
           "\\xff\\xc2\\x9b     0\n"
           "\\xc2\\x9bé        0\n"
           "-                0\n");
    expect(render(table, "name", NULL, jm_view_write_json),
           "[\n"
           "  {\"name\": \"=cmd(\\\"a\\\",1)\"},\n"
           "  {\"name\": \"\\u001B[2J\\n\"},\n"
           "  {\"name\": \"\\\\xff\\\\xc2\\\\x9b\"},\n"
           "  {\"name\": \"\\u009B\\u00E9\"},\n"
           "  {\"name\": null}\n"
           "]\n");
}

static void cuts_between_characters(void **state)
{
    char text[] = "計算機科学";

    (void)state;
    assert_int_equal(jm_text_width(text), 10);
    jm_text_cut(text, 6);
    assert_string_equal(text, "計算+");
}

static void aligns_rows_of_all_batches(void **state)
{
    enum {
        COUNT = 3000
    };
    static struct row rows[COUNT];
    size_t width = strlen("the widest name  RANK\n");
    char *text;

    (void)state;
    rows[COUNT - 1].name = "the widest name";
    text =
        render(make_table(rows, COUNT), "name,rank", NULL, jm_view_write_text);
    assert_int_equal(strlen(text), (COUNT + 1) * width);
    free(text);
}

static void layout_lines_fit(void **state)
{
    char *text = NULL;
    size_t size;
    struct text_layout layout = {.out = open_memstream(&text, &size)};

    (void)state;
    text_layout_end_line(&layout, "Empty");
    assert_true(text_layout_add_if_room(&layout, "a\n"));
    assert_false(text_layout_add_if_room(&layout, "%65s", "b"));
    text_layout_add(&layout, "%0100d", 0);
    text_layout_end_line(&layout, "Label");
    fclose(layout.out);
    assert_int_equal(size, TEXT_LAYOUT_WIDTH + 1);
    assert_memory_equal(text, "Label      a\\x0a00", 18);
    assert_string_equal(text + size - 3, "0+\n");
    free(text);
}

static void programs_get_fifteen_digits_and_whole_counts(void **state)
{
    unsigned short seed[3] = {1, 2, 3};
    char digits[JM_DIGITS_BYTES];

    (void)state;
    assert_string_equal(jm_value_exactly(JM_KIND_NUMBER, -0.05, digits),
                        "-0.05");
    for (int i = 0; i < 20000; i++) {
        double number = (erand48(seed) - 0.5) * pow(10, i % 40 - 20);

        jm_value_exactly(JM_KIND_NUMBER, number, digits);
        assert_true(fabs(strtod(digits, NULL) / number - 1) < 1e-14);
    }
    assert_string_equal(jm_value_exactly(JM_KIND_NUMBER, 1e-5, digits),
                        "1e-05");
    assert_string_equal(jm_value_exactly(JM_KIND_NUMBER, -0.0, digits), "0");
    assert_string_equal(jm_value_exactly(JM_KIND_SECONDS, 1200, digits),
                        "1200");
    assert_string_equal(jm_value_exactly(JM_KIND_SHARE, 2.0 / 3, digits),
                        "0.666666666666667");
    assert_string_equal(jm_value_exactly(JM_KIND_BYTES, 0x1p62, digits),
                        "4611686018427387904");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_get_fifteen_digits_and_whole_counts),
        cmocka_unit_test(formats_units),
        cmocka_unit_test(writes_each_form),
        cmocka_unit_test(writes_no_rows),
        cmocka_unit_test(sorts_missing_last),
        cmocka_unit_test(obeys_widths),
        cmocka_unit_test(refuses_bad_formats),
        cmocka_unit_test(keeps_text_harmless),
        cmocka_unit_test(cuts_between_characters),
        cmocka_unit_test(aligns_rows_of_all_batches),
        cmocka_unit_test(layout_lines_fit),
    };

    jm_text_use_utf8();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
