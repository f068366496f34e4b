#include "agg/cli/support/acct_fields.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "agg/view/exact.h"
#include "agg/view/text.h"

#define ITEM_BYTES 80
#define BLANKS " \t\r\n"

struct alias {
    const char *heading;
    const char *column;
};

static const struct alias aliases[] = {
    {"Account", "account"},
    {"AllocCPUS", "cpus"},
    {"AllocNodes", "nodes"},
    {"Cluster", "cluster"},
    {"ConsumedEnergy", "energy_j"},
    {"ConsumedEnergyRaw", "energy_j"},
    {"Elapsed", "elapsed_s"},
    {"ElapsedRaw", "elapsed_s"},
    {"End", "end_time_s"},
    {"ExitCode", "exit_status"},
    {"JobID", "job"},
    {"JobIDRaw", "job_id"},
    {"JobName", "job_name"},
    {"NCPUS", "cpus"},
    {"NNodes", "nodes"},
    {"NodeList", "node_list"},
    {"Partition", "partition"},
    {"QOS", "qos"},
    {"Restarts", "restart_count"},
    {"Start", "start_time_s"},
    {"State", "state"},
    {"Submit", "submit_time_s"},
    {"Suspended", "suspended_s"},
    {"TotalCPU", "cpu_s"},
    {"UID", "uid"},
    {"User", "user"},
    {"WCKey", "wckey"},
};

/* Takes an item off `list` and writes it with our name for sacct's. Returns
 * sacct's heading, or NULL.
 */
static const char *translate(const char **list, char item[ITEM_BYTES])
{
    const char *start = *list + strspn(*list, BLANKS);
    const char *name = start + strspn(start, "+-");
    size_t length = strcspn(name, ",%" BLANKS);
    const char *rest = name + length;

    *list = rest + strcspn(rest, ",");
    for (size_t i = 0; i < JM_COUNT(aliases); i++) {
        if (strlen(aliases[i].heading) == length
            && strncasecmp(name, aliases[i].heading, length) == 0) {
            snprintf(item, ITEM_BYTES, "%.*s%s%.*s", (int)(name - start), start,
                     aliases[i].column, (int)(*list - rest), rest);
            return aliases[i].heading;
        }
    }
    snprintf(item, ITEM_BYTES, "%.*s", (int)(*list - start), start);
    return NULL;
}

/* Goes item by item, to learn which field each heading belongs to. */
int jm_acct_choose_columns(struct jm_view *view, struct jm_acct_fields *fields,
                           const char *format, struct jm_error *error)
{
    do {
        struct jm_view part = {.table = view->table};
        char item[ITEM_BYTES];
        const char *heading;

        format += strspn(format, "," BLANKS);
        heading = translate(&format, item);
        if (jm_view_choose_columns(&part, item, error) < 0)
            return -1;
        if (view->field_count + part.field_count > JM_COLUMNS_MAX)
            return jm_fail(error, "at most %d columns can be shown",
                           JM_COLUMNS_MAX);
        fields->headings[view->field_count] = heading;
        for (size_t i = 0; i < part.field_count; i++)
            view->fields[view->field_count++] = part.fields[i];
    } while (format[strspn(format, "," BLANKS)]);
    return 0;
}

int jm_acct_choose_keys(struct jm_view *view, const char *keys,
                        struct jm_error *error)
{
    char list[(JM_COLUMNS_MAX + 1) * ITEM_BYTES + 1] = "";
    char *end = list;

    for (int i = 0; i <= JM_COLUMNS_MAX && *(keys += strspn(keys, ",")); i++) {
        translate(&keys, end);
        end = stpcpy(end + strlen(end), ",");
    }
    return jm_view_choose_keys(view, list, error);
}

/* A delimiter in a job's name must not make a field. */
static int write_text(const char *untrusted, const char *delimiter, FILE *out)
{
    char *text = jm_text_harmless(untrusted);

    if (!text)
        return -1;
    for (const char *letter = text; *letter; letter++) {
        if (strncmp(letter, delimiter, strlen(delimiter)) == 0)
            fprintf(out, "\\x%02x", (unsigned char)*letter);
        else
            putc(*letter, out);
    }
    free(text);
    return 0;
}

static void write_duration(double duration_s, FILE *out)
{
    long long whole_s = llround(duration_s);

    if (whole_s >= 86400)
        fprintf(out, "%lld-", whole_s / 86400);
    fprintf(out, "%02lld:%02lld:%02lld", whole_s / 3600 % 24, whole_s / 60 % 60,
            whole_s % 60);
}

/* A field that was named as in sacct is written as there, any other as in CSV.
 */
static void write_number(enum jm_kind kind, double number, const char *heading,
                         FILE *out)
{
    char digits[JM_DIGITS_BYTES];

    if (!isfinite(number))
        return;
    if (!heading)
        fputs(jm_value_exactly(kind, number, digits), out);
    else if (kind == JM_KIND_TIME)
        fputs(JM_FORMAT(kind, number), out);
    else if (kind == JM_KIND_SECONDS && !strstr(heading, "Raw"))
        write_duration(number, out);
    else
        fputs(jm_value_exactly(JM_KIND_INTEGER, number, digits), out);
}

/* Without `values`, writes the headings. */
static int write_line(const struct jm_view *view,
                      const struct jm_acct_fields *fields,
                      const struct jm_value *values, FILE *out)
{
    for (size_t i = 0; i < view->field_count; i++) {
        size_t index = view->fields[i].column;
        const struct jm_column *column = &view->table->columns[index];
        const char *heading = fields->headings[i];

        if (!values)
            fputs(heading ? heading : column->name, out);
        else if (!values[index].text)
            write_number(column->kind, values[index].number, heading, out);
        else if (write_text(values[index].text, fields->delimiter, out) < 0)
            return -1;
        if (i + 1 < view->field_count || fields->ends_with_delimiter)
            fputs(fields->delimiter, out);
    }
    putc('\n', out);
    return ferror(out) ? -1 : 0;
}

int jm_acct_write_parsable(const struct jm_view *view,
                           const struct jm_acct_fields *fields, FILE *out)
{
    int result = view->no_heading ? 0 : write_line(view, fields, NULL, out);

    for (size_t row = 0; row < jm_view_row_count(view) && result == 0; row++) {
        struct jm_value values[JM_COLUMNS_MAX];

        jm_view_get_row(view, row, values);
        result = write_line(view, fields, values, out);
    }
    return result;
}
