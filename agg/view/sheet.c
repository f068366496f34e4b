#include "agg/view/sheet.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "agg/view/text.h"

#define TEXT_WIDTH (JM_SHEET_WIDTH - JM_SHEET_LABEL_WIDTH)

/* Returns text for the caller to free, or NULL. */
static char *make_fit(struct jm_sheet *sheet, const char *text, size_t width)
{
    char *harmless = jm_text_harmless(text);

    if (harmless)
        jm_text_cut(harmless, width);
    else
        sheet->failed = true;
    return harmless;
}

struct jm_name jm_sheet_name(struct jm_sheet *sheet, const char *text,
                             size_t width)
{
    char *fitting = make_fit(sheet, text, width);
    struct jm_name name;

    snprintf(name.text, sizeof(name.text), "%s", fitting ? fitting : "");
    free(fitting);
    return name;
}

JM_PRINTF(2, 0)
static void append(struct jm_sheet *sheet, const char *format,
                   va_list arguments)
{
    size_t used = strlen(sheet->text);

    vsnprintf(sheet->text + used, sizeof(sheet->text) - used, format,
              arguments);
}

void jm_sheet_add(struct jm_sheet *sheet, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    append(sheet, format, arguments);
    va_end(arguments);
}

bool jm_sheet_add_if_room(struct jm_sheet *sheet, const char *format, ...)
{
    size_t used = strlen(sheet->text);
    va_list arguments;
    char *line;
    bool fits;

    va_start(arguments, format);
    append(sheet, format, arguments);
    va_end(arguments);
    line = make_fit(sheet, sheet->text, SIZE_MAX);
    fits = line && jm_text_width(line) <= TEXT_WIDTH;
    free(line);
    if (!fits)
        sheet->text[used] = '\0';
    return fits;
}

static void end_line(struct jm_sheet *sheet, const char *label, size_t width)
{
    bool bold = jm_text_may_colour(sheet->out);
    char *line = make_fit(sheet, sheet->text, width);

    if (line && *line
        && fprintf(sheet->out, "%s%-*s%s%s\n", bold ? JM_TEXT_BOLD : "",
                   JM_SHEET_LABEL_WIDTH, label, bold ? JM_TEXT_PLAIN : "", line)
               < 0)
        sheet->failed = true;
    free(line);
    sheet->text[0] = '\0';
}

void jm_sheet_end_line(struct jm_sheet *sheet, const char *label)
{
    end_line(sheet, label, TEXT_WIDTH);
}

void jm_sheet_end_long_line(struct jm_sheet *sheet, const char *label)
{
    end_line(sheet, label, SIZE_MAX);
}
