#include "agg/html/job/data.h"

#include <stdlib.h>
#include <string.h>

#include "agg/report/columns.h"
#include "common/array.h"

#define NAME_BYTES 120
#define SCAN_ROWS 65536

struct candidate {
    double measure;
    size_t row;
};

json_t *page_name(const char *untrusted)
{
    char name[NAME_BYTES + sizeof("…")];
    int length = NAME_BYTES;

    if (!untrusted || strnlen(untrusted, NAME_BYTES + 1) <= NAME_BYTES)
        return html_text(untrusted);
    /* Not inside a character. */
    while (length > NAME_BYTES - 3 && (untrusted[length] & 0xc0) == 0x80)
        length--;
    snprintf(name, sizeof(name), "%.*s…", length, untrusted);
    return html_text(name);
}

json_t *page_record(const struct page_field *fields)
{
    json_t *record = json_object();

    for (; fields->name; fields++) {
        struct jm_value value = fields->value;

        if (!jm_value_is_missing(value))
            record = html_put(record, fields->name,
                              value.text ? page_name(value.text)
                                         : html_value(value));
    }
    return record;
}

void page_name_rank(const struct page *page, const struct report_rank *rank)
{
    if (!rank)
        return;
    page->is_named_rank[rank - page->source->ranks] = true;
    page->is_named_node[rank->node_row] = true;
}

const char *page_kind_name(enum jm_kind kind)
{
    static const char *const names[] = {
        [JM_KIND_TEXT] = "text",       [JM_KIND_FLAG] = "flag",
        [JM_KIND_INTEGER] = "integer", [JM_KIND_SHARE] = "share",
        [JM_KIND_SECONDS] = "seconds", [JM_KIND_CHANGE] = "change",
        [JM_KIND_BYTES] = "bytes",     [JM_KIND_BYTES_PER_S] = "bytesPerS",
        [JM_KIND_JOULES] = "joules",   [JM_KIND_WATTS] = "watts",
        [JM_KIND_HERTZ] = "hertz",
    };

    return kind < JM_COUNT(names) && names[kind] ? names[kind] : "number";
}

size_t page_count(const struct page *page, enum report_table table)
{
    return report_count(page->source->report, table);
}

int page_scan(const struct page *page, enum report_table table,
              void (*visit)(void *context, const void *row), void *context)
{
    size_t row_size = column_tables[table].row_size;
    size_t total = page_count(page, table);
    char *rows = calloc(SCAN_ROWS, row_size);
    int result = rows ? 0 : -1;

    for (size_t first = 0; first < total && result == 0; first += SCAN_ROWS) {
        size_t count = total - first < SCAN_ROWS ? total - first : SCAN_ROWS;

        result = report_read(page->source->report, table, first, count, rows,
                             page->error);
        for (size_t i = 0; i < count && result == 0; i++)
            visit(context, rows + i * row_size);
    }
    free(rows);
    return result;
}

static int by_falling_measure(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

    return a->measure != b->measure ? ARRAY_ORDER(b->measure, a->measure)
                                    : ARRAY_ORDER(a->row, b->row);
}

int page_pick(const void *context, size_t row_count,
              double (*measure)(const void *context, size_t row), int sign,
              size_t limit, bool *picked)
{
    struct candidate *candidates = calloc(row_count + 1, sizeof(*candidates));

    if (!candidates)
        return -1;
    for (size_t row = 0; row < row_count; row++)
        candidates[row] = (struct candidate){
            fmax(sign * measure(context, row), -INFINITY), row};
    qsort(candidates, row_count, sizeof(*candidates), by_falling_measure);
    for (size_t i = 0; i < row_count && i < limit; i++)
        picked[candidates[i].row] = true;
    free(candidates);
    return 0;
}

void page_spread_add(struct page_spread *spread, const struct report_rank *rank,
                     double value)
{
    if (!isfinite(value))
        return;
    if (spread->count == 0 || value < spread->low) {
        spread->low = value;
        spread->lowest = rank;
    }
    if (spread->count == 0 || value > spread->high) {
        spread->high = value;
        spread->highest = rank;
    }
    spread->count++;
    spread->sum += value;
}

int64_t page_bin_width(const struct page_group *group, int64_t bin_limit)
{
    return (group->size + bin_limit - 1) / bin_limit;
}
