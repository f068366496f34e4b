#include "agg/html/page.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "agg/view/text.h"
#include "common/temp_file.h"

#define DIGITS 6
#define TIME_MAX_S 1e11

/* Trusted types leave a script no way to turn text into markup. */
#define POLICY                                                                 \
    "default-src 'none'; script-src 'unsafe-inline'; "                         \
    "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "              \
    "form-action 'none'; require-trusted-types-for 'script'"

extern const char html_kit_style[];
extern const char html_kit_script[];

json_t *html_text(const char *untrusted)
{
    char *text;
    json_t *json;

    if (!untrusted || !*untrusted)
        return json_null();
    text = jm_text_harmless(untrusted);
    json = text ? json_string(text) : NULL;
    free(text);
    return json;
}

json_t *html_number(double number)
{
    if (!isfinite(number))
        return json_null();
    if (number == trunc(number) && fabs(number) < 0x1p53)
        return json_integer((json_int_t)number);
    return json_real(number);
}

json_t *html_time(double time_s)
{
    time_t whole_s = time_s >= 0 && time_s < TIME_MAX_S ? (time_t)time_s : -1;
    struct tm parts;
    char text[64];

    if (whole_s < 0 || !localtime_r(&whole_s, &parts)
        || !strftime(text, sizeof(text), "%Y-%m-%d %H:%M:%S %Z", &parts))
        return json_null();
    return html_text(text);
}

json_t *html_value(struct jm_value value)
{
    if (value.text)
        return html_text(value.text);
    if (value.estimated && isfinite(value.number))
        return json_pack("{so}", "about", html_number(value.number));
    return html_number(value.number);
}

json_t *html_append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *html_put(json_t *object, const char *key, json_t *item)
{
    if (json_object_set_new(object, key, item) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *make_row(const struct jm_table *table, size_t row)
{
    struct jm_value values[JM_COLUMNS_MAX];
    json_t *object = json_object();

    table->get_row(table->source, row, values);
    for (size_t i = 0; i < table->column_count; i++) {
        const struct jm_column *column = &table->columns[i];

        /* A report's path holds its user's secret key, and pages get mailed. */
        if (strcmp(column->name, "report") != 0)
            object = html_put(object, column->name,
                              column->kind == JM_KIND_TIME
                                  ? html_time(values[i].number)
                                  : html_value(values[i]));
    }
    return object;
}

json_t *html_rows(const struct jm_table *table)
{
    json_t *rows = json_array();

    for (size_t row = 0; row < table->row_count; row++)
        rows = html_append(rows, make_row(table, row));
    return rows;
}

static int write_line(const char *untrusted, size_t length, FILE *out)
{
    char *line = strndup(untrusted, length);
    char *text = line ? jm_text_harmless(line) : NULL;

    free(line);
    if (!text)
        return -1;
    for (const char *c = text; *c; c++) {
        if (*c == '<' || *c == '&')
            fprintf(out, "&#%d;", *c);
        else
            putc(*c, out);
    }
    putc('\n', out);
    free(text);
    return 0;
}

static int write_lines(const char *untrusted, FILE *out)
{
    while (untrusted && *untrusted) {
        size_t length = strcspn(untrusted, "\n");

        if (write_line(untrusted, length, out) < 0)
            return -1;
        untrusted += length + (untrusted[length] != '\0');
    }
    return 0;
}

/* Without a "<", nothing in the data can end its element. */
static int write_data(const char *json, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++) {
        if (json[i] == '<')
            fputs("\\u003c", out);
        else
            putc(json[i], out);
    }
    return 0;
}

static int write_page(const void *context, FILE *out)
{
    const struct html_page *page = context;

    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"" POLICY
          "\">\n<meta name=\"viewport\" content=\"width=device-width\">\n"
          "<meta name=\"generator\" content=\"Joulemark " JM_VERSION "\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n<title>",
          out);
    if (write_line(page->title, strlen(page->title), out) < 0)
        return -1;
    fprintf(out,
            "</title>\n<style>\n%s</style>\n<body>\n<noscript><p>Open this "
            "file in a browser, with JavaScript, for the charts.</p><pre>\n",
            html_kit_style);
    if (write_lines(page->summary, out) < 0)
        return -1;
    fputs("</pre></noscript>\n<script id=\"data\" type=\"application/json\">\n",
          out);
    if (json_dump_callback(page->data, write_data, out,
                           JSON_COMPACT | JSON_REAL_PRECISION(DIGITS))
        < 0)
        return -1;
    fprintf(out, "\n</script>\n<script type=\"module\">\n%s%s</script>\n",
            html_kit_script, page->script);
    fputs("</body>\n</html>\n", out);
    return fflush(out) == 0 && !ferror(out) ? 0 : -1;
}

int html_page_save(const struct html_page *page, const char *path,
                   struct jm_error *error)
{
    bool to_stdout = strcmp(path, "-") == 0;

    if ((to_stdout ? write_page(page, stdout)
                   : temp_file_save(path, write_page, page))
        < 0)
        return jm_fail(
            error, "cannot write %s: %s; choose another file with -o",
            to_stdout ? "to standard output" : path, strerror(errno));
    return 0;
}
