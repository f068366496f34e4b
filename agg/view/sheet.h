/* Lines of a label and a text, for people. Whatever the text holds, a line is
 * harmless and stays one line.
 */
#ifndef AGG_VIEW_SHEET_H
#define AGG_VIEW_SHEET_H

#include <stdbool.h>

#include "jm/error.h"

#define JM_SHEET_WIDTH 80
#define JM_SHEET_LABEL_WIDTH 11
#define JM_SHEET_NAME_WIDTH_MAX 40

/* Starts zeroed but for `out` and `line_max`. */
struct jm_sheet {
    FILE *out;       /* NULL to count the lines only */
    size_t line_max; /* lines beyond it are only counted; 0 for no limit */
    size_t line_count;
    bool failed;     /* with errno; stays set */
    char text[2048]; /* of the line that is being made */
};

/* A user's text, made harmless and cut to `width` columns. */
struct jm_name {
    char text[4 * JM_SHEET_NAME_WIDTH_MAX + 1];
};

struct jm_name jm_sheet_name(struct jm_sheet *sheet, const char *text,
                             size_t width);

JM_PRINTF(2, 3)
void jm_sheet_add(struct jm_sheet *sheet, const char *format, ...);

/* Adds all of the text or, if the line would then be cut, none. */
JM_PRINTF(2, 3)
bool jm_sheet_add_if_room(struct jm_sheet *sheet, const char *format, ...);

/* These write the line, unless it is empty, and start the next. Only the first
 * cuts it to the sheet's width.
 */
void jm_sheet_end_line(struct jm_sheet *sheet, const char *label);
void jm_sheet_end_long_line(struct jm_sheet *sheet, const char *label);
/* Breaks the text at spaces, and cuts only what passes `line_max` lines. */
void jm_sheet_end_paragraph(struct jm_sheet *sheet, const char *label,
                            size_t line_max);

#endif
