/* The statement as a page. It has no script, so that mail programs show it. */
#include <stdlib.h>
#include <string.h>

#include "agg/site/query/statement.h"
#include "agg/view/text.h"

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n"
    "<title>Energy statement</title>\n<style>\n"
    "body{font:15px/1.5 sans-serif;max-width:56em;margin:2em auto;"
    "padding:0 1em}\n"
    "table{border-collapse:collapse;margin:1.5em 0}\n"
    "th,td{padding:.25em 1.2em .25em 0;text-align:left;vertical-align:top}\n"
    ".number{text-align:right;font-variant-numeric:tabular-nums}\n"
    "#sums{width:100%}\n#sums tr{border-bottom:1px solid #ccc}\n"
    "#sums tr:last-child{font-weight:bold}\n"
    "</style>\n<h1>Energy statement</h1>\n";

static const char *const headings[][2] = {
    {"node_hours", "Node-hours"}, {"core_hours", "Core-hours"},
    {"gpu_hours", "GPU-hours"},   {"energy_kwh", "Energy (kWh)"},
    {"co2_kg", "CO₂ (kg)"},       {"qos", "QOS"},
    {"wckey", "WCKey"},           {"job_name", "Job name"},
};

static int write_cell(const char *tag, bool is_number, const char *untrusted,
                      FILE *out)
{
    char *text = jm_text_harmless(untrusted);

    if (!text)
        return -1;
    fprintf(out, "<%s%s>", tag, is_number ? " class=\"number\"" : "");
    for (const char *letter = text; *letter; letter++) {
        if (strchr("<>&", *letter))
            fprintf(out, "&#%d;", *letter);
        else
            putc(*letter, out);
    }
    fprintf(out, "</%s>", tag);
    free(text);
    return 0;
}

static int write_heading(const struct jm_column *column, FILE *out)
{
    char text[64];

    snprintf(text, sizeof(text), "%c%s", column->name[0] - 'a' + 'A',
             column->name + 1);
    for (size_t i = 0; i < JM_COUNT(headings); i++)
        if (strcmp(column->name, headings[i][0]) == 0)
            snprintf(text, sizeof(text), "%s", headings[i][1]);
    return write_cell("th", column->kind != JM_KIND_TEXT, text, out);
}

static int write_sums(const struct statement *statement, FILE *out)
{
    const struct jm_table *table = &statement->table;
    size_t count = statement_shown_count(statement);
    int result = 0;

    fputs("<table id=\"sums\">\n<tr>", out);
    for (size_t i = 0; i < count; i++)
        result |= write_heading(&table->columns[i], out);
    for (size_t row = 0; row < table->row_count; row++) {
        struct jm_value values[JM_COLUMNS_MAX];

        table->get_row(table->source, row, values);
        fputs("\n<tr>", out);
        for (size_t i = 0; i < count; i++) {
            const struct jm_column *column = &table->columns[i];
            struct jm_formatted number = statement_spell(column, values[i]);

            result |=
                write_cell("td", column->kind != JM_KIND_TEXT,
                           values[i].text ? values[i].text : number.text, out);
        }
    }
    fputs("\n</table>\n", out);
    return result;
}

int statement_write_page(const void *context, FILE *out)
{
    const struct statement *statement = context;
    int result = 0;

    fputs(head, out);
    fputs("<table id=\"terms\">", out);
    for (size_t i = 0; i < TERM_COUNT; i++) {
        if (!*statement->terms[i])
            continue;
        fputs("\n<tr>", out);
        result |= write_cell("th", false, statement_labels[i], out);
        result |= write_cell("td", false, statement->terms[i], out);
    }
    fputs("\n</table>\n", out);
    result |= write_sums(statement, out);
    fputs("</html>\n", out);
    return result < 0 || ferror(out) ? -1 : 0;
}
