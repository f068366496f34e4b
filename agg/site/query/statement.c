#include "agg/site/query/statement.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "agg/view/text.h"

#define FIGURES                                                                \
    "jobs,node_hours,core_hours,gpu_hours,energy_kwh,cost,currency,co2_kg,"    \
    "measured_kwh,estimated_kwh,missing_jobs,partial_jobs,unpriced_jobs"
/* People get the first of those, and the rest in the remarks. */
#define DETAIL_COUNT 5
#define LABEL_WIDTH 15

const char *const statement_labels[TERM_COUNT] = {
    "From",   "Until",          "Time zone", "Jobs",    "Policy",
    "Tariff", "Grid intensity", "PUE",       "Remarks",
};

static const char *const term_names[TERM_COUNT] = {
    "from",   "until",          "time_zone", "filters", "policy",
    "tariff", "grid_intensity", "pue",       "remarks",
};

/* clang-format off */
#define RANGE(sql) \
    "printf('%g', min(" sql ")) || CASE WHEN printf('%g', min(" sql "))" \
    " = printf('%g', max(" sql ")) THEN '' ELSE printf(' to %g', max(" sql ")) END"
/* Rows of the first release have no PUE, so the rate stated includes it. */
#define RATE(amount, unit, file) \
    "CASE WHEN count(*) = 0 THEN NULL WHEN count(" amount ") = 0 THEN 'none' ELSE" \
    " printf('%.4g %s/kWh', sum(" amount ") * 3.6e6" \
    " / sum(used_j * ifnull(pue, 1) * (" amount " IS NOT NULL)), " unit ")" \
    " || CASE WHEN " file " != '' THEN ' on average, at the rates of each hour in ' || " file \
    " WHEN max(" amount " / used_j / ifnull(pue, 1))" \
    " > 1.0001 * min(" amount " / used_j / ifnull(pue, 1)) THEN ' on average'" \
    " ELSE '' END END"
#define REMARK(count, text) \
    "CASE WHEN " count " > 0 THEN printf('%d of the jobs " text ". ', " count ") ELSE '' END"
/* The terms from TERM_POLICY on. ?1 and ?2 are the files of rates. */
static const char terms_sql[] =
    "SELECT CASE WHEN min(ifnull(charge, 'node')) != max(ifnull(charge, 'node'))"
    " THEN 'node for some jobs and share for others'"
    " WHEN min(charge) = 'share' THEN 'share: a job pays for its share of a node'"
    " WHEN count(*) > 0"
    " THEN 'node: a job pays for the whole node while it is alone there' END,"
    RATE("used_cost", "ifnull(min(used_currency), '')", "?1") ","
    RATE("used_co2_kg", "'kg'", "?2") ","
    "CASE WHEN max(pue) > 1 THEN " RANGE("pue") " || ', in cost and CO2 only' END,"
    "rtrim(" REMARK("total(used_j IS NULL)", "have no energy figure") " || "
    REMARK("total(energy_partial)", "lack some nodes, meters or time") " || "
    REMARK("total(used_cost IS NULL AND used_j IS NOT NULL) * (count(used_cost) > 0)",
           "have no price, and are not in the cost") " || "
    REMARK("total(used_co2_kg IS NULL AND used_j IS NOT NULL) * (count(used_co2_kg) > 0)",
           "have no carbon intensity, and are not in the CO2") " || "
    REMARK("total(core_hours IS NULL) * (count(core_hours) > 0)",
           "have no count of CPUs, and are not in the core-hours") " || "
    REMARK("total(gpu_hours IS NULL) * (count(gpu_hours) > 0)",
           "have no count of GPUs, and are not in the GPU-hours") " || "
    REMARK("total(quality = 'estimated')", "have an estimated energy") " || "
    REMARK("total(share < 1)", "count only with their part in the window") " || "
    REMARK("total(simulated)", "read a sysroot, not real meters") " || "
    "CASE WHEN window_to() > 0 + strftime('%s', 'now')"
    " THEN 'The window is not over, so more may come. ' ELSE '' END || "
    "CASE WHEN count(*) = 0 THEN 'No job ran in the window.' ELSE '' END) FROM usage";
/* clang-format on */

static void get_row(const void *source, size_t row, struct jm_value *values)
{
    const struct statement *statement = source;
    const struct jm_view *figures = &statement->figures;
    size_t key_count = statement->groups.key_count;
    struct jm_value all[JM_COLUMNS_MAX];

    if (row < jm_view_row_count(figures)) {
        jm_view_get_row(figures, row, all);
    } else {
        statement->total.rows.table.get_row(&statement->total.rows, 0,
                                            all + key_count);
        for (size_t i = 0; i < key_count; i++)
            all[i] = jm_string(i == 0 ? "(total)" : NULL);
    }
    for (size_t i = 0; i < figures->field_count; i++)
        *values++ = all[figures->fields[i].column];
    for (size_t i = 0; i < TERM_COUNT; i++)
        *values++ = jm_string(statement->terms[i]);
}

int statement_describe(struct statement *statement, const char *keys,
                       struct jm_error *error)
{
    struct jm_view *figures = &statement->figures;
    struct usage *groups = &statement->groups;
    char format[512] = "", *end = format;
    size_t count = 0;

    if (usage_describe(groups, keys, error) < 0
        || usage_describe(&statement->total, "", error) < 0)
        return -1;
    if (groups->key_count == 0)
        return jm_fail(error, "--by needs something to group by, such as user");
    figures->table = &groups->rows.table;
    for (size_t i = 0; i < groups->key_count; i++) {
        end = stpcpy(stpcpy(end, groups->rows.plain[i].name), ",");
        figures->keys[figures->key_count++].column = i;
    }
    stpcpy(end, FIGURES);
    if (jm_view_choose_columns(figures, format, error) < 0)
        return -1;
    for (; count < figures->field_count; count++)
        statement->columns[count] =
            groups->rows.plain[figures->fields[count].column];
    for (size_t i = 0; i < TERM_COUNT; i++)
        statement->columns[count++] =
            (struct jm_column){term_names[i], JM_KIND_TEXT};
    statement->table = (struct jm_table){.columns = statement->columns,
                                         .column_count = count,
                                         .source = statement,
                                         .get_row = get_row};
    return 0;
}

static void state_window(struct statement *statement,
                         const struct job_filter *filter)
{
    const time_t ends[] = {[TERM_FROM] = (time_t)filter->from_time_s,
                           [TERM_TO] = (time_t)filter->to_time_s};
    char zones[JM_COUNT(ends)][32];

    for (size_t i = 0; i < JM_COUNT(ends); i++) {
        struct tm date = {0};

        localtime_r(&ends[i], &date);
        strftime(statement->terms[i], STATEMENT_TERM_BYTES,
                 "%Y-%m-%d %H:%M:%S %z", &date);
        strftime(zones[i], sizeof(zones[i]), "%Z", &date);
    }
    snprintf(statement->terms[TERM_TIME_ZONE], STATEMENT_TERM_BYTES,
             strcmp(zones[0], zones[1]) == 0 ? "%s" : "%s, then %s", zones[0],
             zones[1]);
}

static void state_filters(struct statement *statement,
                          const struct job_filter *filter, bool is_own_only)
{
    FILE *out =
        fmemopen(statement->terms[TERM_FILTERS], STATEMENT_TERM_BYTES - 1, "w");

    if (!out)
        return;
    job_filter_describe(filter, out);
    if (filter->terms.count == 0)
        fputs("all", out);
    if (is_own_only)
        fputs(", but only those of the user who made this statement", out);
    fclose(out);
}

int statement_fill(struct statement *statement, const struct job_filter *filter,
                   bool is_own_only, struct database *database)
{
    const struct jm_rates *rates = filter->pricing.rates;
    sqlite3_stmt *terms = database_prepare(database, terms_sql);

    state_window(statement, filter);
    state_filters(statement, filter, is_own_only);
    sqlite3_bind_text(terms, 1, basename(rates->tariff_file), -1,
                      SQLITE_STATIC);
    sqlite3_bind_text(terms, 2, basename(rates->grid_intensity_file), -1,
                      SQLITE_STATIC);
    if (database_step(database, terms))
        for (int i = TERM_POLICY; i < TERM_COUNT; i++)
            sqlite3_snprintf(STATEMENT_TERM_BYTES, statement->terms[i], "%s",
                             sqlite3_column_text(terms, i - TERM_POLICY));
    sqlite3_finalize(terms);
    if (usage_fill(&statement->groups, database, RESULT_ALL_COLUMNS) < 0
        || usage_fill(&statement->total, database, RESULT_ALL_COLUMNS) < 0)
        return -1;
    if (jm_view_sort(&statement->figures) < 0)
        return jm_fail(database->error, "not enough memory for the statement");
    statement->table.row_count = jm_view_row_count(&statement->figures) + 1;
    return 0;
}

void statement_release(struct statement *statement)
{
    jm_view_clear(&statement->figures);
    result_set_release(&statement->groups.rows);
    result_set_release(&statement->total.rows);
}

size_t statement_shown_count(const struct statement *statement)
{
    return statement->figures.field_count - DETAIL_COUNT;
}

struct jm_formatted statement_spell(const struct jm_column *column,
                                    struct jm_value value)
{
    struct jm_formatted cell = {"-"};
    int decimals = column->kind == JM_KIND_INTEGER      ? 0
                   : strstr(column->name, "_k") != NULL ? 3
                                                        : 2;

    if (isfinite(value.number))
        snprintf(cell.text, sizeof(cell.text), "%.*f", decimals, value.number);
    return cell;
}

/* The statement's table with its numbers already spelt. */
struct spelt {
    const struct statement *statement;
    struct jm_formatted *cells; /* room for one row */
};

static void get_spelt_row(const void *source, size_t row,
                          struct jm_value *values)
{
    const struct spelt *spelt = source;
    const struct statement *statement = spelt->statement;

    get_row(statement, row, values);
    for (size_t i = statement->groups.key_count;
         i < statement_shown_count(statement); i++) {
        spelt->cells[i] = statement_spell(&statement->columns[i], values[i]);
        if (!values[i].text)
            values[i].text = spelt->cells[i].text;
    }
}

static struct jm_view view_of(const struct jm_table *table, size_t count)
{
    struct jm_view view = {.table = table, .field_count = count};

    for (size_t i = 0; i < count; i++) {
        view.fields[i].column = i;
        view.fields[i].left_aligned = table->columns[i].kind == JM_KIND_TEXT;
    }
    return view;
}

int statement_write_text(const struct statement *statement, FILE *out)
{
    struct jm_formatted cells[JM_COLUMNS_MAX];
    struct spelt spelt = {statement, cells};
    struct jm_table table = statement->table;
    struct jm_view view = view_of(&table, statement_shown_count(statement));

    for (size_t i = 0; i < TERM_COUNT; i++) {
        char *text = jm_text_harmless(statement->terms[i]);

        if (!text)
            return -1;
        if (*text)
            fprintf(out, "%-*s %s\n", LABEL_WIDTH, statement_labels[i], text);
        free(text);
    }
    putc('\n', out);
    table.source = &spelt;
    table.get_row = get_spelt_row;
    return jm_view_write_text(&view, out);
}

int statement_write_csv(const struct statement *statement, FILE *out)
{
    struct jm_view view =
        view_of(&statement->table, statement->table.column_count);

    return jm_view_write_csv(&view, out);
}
