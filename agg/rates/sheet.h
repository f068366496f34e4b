/* A CSV file's cells, whichever separator it was saved with. */
#ifndef AGG_RATES_SHEET_H
#define AGG_RATES_SHEET_H

#include "common/array.h"
#include "jm/error.h"

/* Ten years of quarter hours, in a market's own layout. */
#define SHEET_BYTES_MAX ((size_t)32 << 20)

struct sheet_row {
    size_t line; /* from 1 */
    size_t first_cell;
    size_t cell_count; /* without the empty cells at its end */
};

/* Starts zeroed. It leaves out empty rows. */
struct sheet {
    struct array rows;  /* struct sheet_row */
    struct array cells; /* size_t: offsets into `text` */
    struct array text;
};

/* Release it even after a failure. */
int sheet_read(struct sheet *sheet, const char *path, struct jm_error *error);
void sheet_release(struct sheet *sheet);

const struct sheet_row *sheet_row(const struct sheet *sheet, size_t row);

/* Without the spaces around it. "" beyond the row's end. */
const char *sheet_cell(const struct sheet *sheet, size_t row, size_t column);

#endif
