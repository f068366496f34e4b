/* Lines of a label and a text, for people. Whatever the text holds, a line is
 * harmless and stays one line.
 */
#ifndef AGG_VIEW_TEXT_LAYOUT_H
#define AGG_VIEW_TEXT_LAYOUT_H

#include <stdbool.h>

#include "jm/error.h"

#define TEXT_LAYOUT_WIDTH 80
#define TEXT_LAYOUT_LABEL_WIDTH 11
#define TEXT_LAYOUT_NAME_WIDTH_MAX 40

/* Starts zeroed but for `out` and `line_max`. */
struct text_layout {
    FILE *out;       /* NULL to count the lines only */
    size_t line_max; /* lines beyond it are only counted; 0 for no limit */
    size_t line_count;
    bool failed;     /* with errno; stays set */
    char text[2048]; /* of the line that is being made */
};

/* A user's text, made harmless and cut to `width` columns. */
struct jm_name {
    char text[4 * TEXT_LAYOUT_NAME_WIDTH_MAX + 1];
};

struct jm_name text_layout_name(struct text_layout *layout, const char *text,
                                size_t width);

JM_PRINTF(2, 3)
void text_layout_add(struct text_layout *layout, const char *format, ...);

/* Adds all of the text or, if the line would then be cut, none. */
JM_PRINTF(2, 3)
bool text_layout_add_if_room(struct text_layout *layout, const char *format,
                             ...);

/* These write the line, unless it is empty, and start the next. Only the first
 * cuts it to the layout's width.
 */
void text_layout_end_line(struct text_layout *layout, const char *label);
void text_layout_end_long_line(struct text_layout *layout, const char *label);
/* Breaks the text at spaces, and cuts only what passes `line_max` lines. */
void text_layout_end_paragraph(struct text_layout *layout, const char *label,
                               size_t line_max);

#endif
