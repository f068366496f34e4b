#include "agg/rates/sheet.h"

#include <csv.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common/config/text.h"

#define CELL_BYTES_MAX 512

struct reading {
    struct sheet *sheet;
    struct sheet_row row;
    bool out_of_memory;
};

/* A comma may also be a decimal point, so any other separator comes first. */
static unsigned char find_separator(const char *text)
{
    static const char separators[] = "\t;|,";
    size_t line_counts[sizeof(separators) - 1] = {0};

    while (*text) {
        size_t length = strcspn(text, "\n");

        for (size_t i = 0; i < JM_COUNT(line_counts); i++)
            line_counts[i] += memchr(text, separators[i], length) != NULL;
        text += length + (text[length] != '\0');
    }
    for (size_t i = 0; separators[i] != ','; i++)
        if (2 * line_counts[i] > line_counts[JM_COUNT(line_counts) - 1])
            return (unsigned char)separators[i];
    return ',';
}

static void take_cell(void *text, size_t length, void *context)
{
    struct reading *reading = context;
    struct sheet *sheet = reading->sheet;
    size_t offset = sheet->text.count;
    char cell[CELL_BYTES_MAX];

    config_text_unwrap(length > 0 ? text : "", cell, sizeof(cell));
    reading->out_of_memory |=
        !array_append(&sheet->text, cell, 1, strlen(cell) + 1)
        || !array_append(&sheet->cells, &offset, sizeof(offset), 1);
    if (*cell)
        reading->row.cell_count = sheet->cells.count - reading->row.first_cell;
}

static void take_row_end(int last_character, void *context)
{
    struct reading *reading = context;
    struct sheet_row *row = &reading->row;

    (void)last_character;
    if (row->cell_count > 0)
        reading->out_of_memory |=
            !array_append(&reading->sheet->rows, row, sizeof(*row), 1);
    *row = (struct sheet_row){.line = row->line + 1,
                              .first_cell = reading->sheet->cells.count};
}

int sheet_read(struct sheet *sheet, const char *path, struct jm_error *error)
{
    struct reading reading = {.sheet = sheet, .row.line = 1};
    char *text = config_text_read(path, SHEET_BYTES_MAX, error);
    struct csv_parser parser;
    size_t length;

    if (!text)
        return -1;
    length = strlen(text);
    csv_init(&parser, CSV_APPEND_NULL | CSV_REPALL_NL);
    csv_set_delim(&parser, find_separator(text));
    if (csv_parse(&parser, text, length, take_cell, take_row_end, &reading)
            != length
        || csv_fini(&parser, take_cell, take_row_end, &reading) != 0)
        reading.out_of_memory = true;
    csv_free(&parser);
    free(text);
    return reading.out_of_memory
               ? jm_fail(error, "not enough memory to read %s", path)
               : 0;
}

void sheet_release(struct sheet *sheet)
{
    array_release(&sheet->rows);
    array_release(&sheet->cells);
    array_release(&sheet->text);
}

const struct sheet_row *sheet_row(const struct sheet *sheet, size_t row)
{
    return (const struct sheet_row *)sheet->rows.items + row;
}

const char *sheet_cell(const struct sheet *sheet, size_t row, size_t column)
{
    const struct sheet_row *found = sheet_row(sheet, row);
    const size_t *offsets = sheet->cells.items;

    if (column >= found->cell_count)
        return "";
    return (const char *)sheet->text.items
           + offsets[found->first_cell + column];
}
