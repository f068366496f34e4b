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

static void put_line(struct jm_sheet *sheet, const char *label,
                     const char *text, size_t length)
{
    bool bold;

    if (++sheet->line_count > sheet->line_max && sheet->line_max)
        return;
    if (!sheet->out)
        return;
    bold = *label && jm_text_may_colour(sheet->out);
    if (fprintf(sheet->out, "%s%-*s%s%.*s\n", bold ? JM_TEXT_BOLD : "",
                JM_SHEET_LABEL_WIDTH, label, bold ? JM_TEXT_PLAIN : "",
                (int)length, text)
        < 0)
        sheet->failed = true;
}

static void end_text(struct jm_sheet *sheet, const char *label, size_t width,
                     size_t line_max)
{
    char *text = make_fit(sheet, sheet->text, SIZE_MAX);

    for (char *rest = text; rest && *rest; label = "") {
        size_t length;
        const char *space;

        if (--line_max == 0)
            jm_text_cut(rest, width);
        length = jm_text_fit(rest, width);
        space = rest[length] ? memrchr(rest, ' ', length + 1) : NULL;
        if (space && space > rest)
            length = (size_t)(space - rest);
        put_line(sheet, label, rest, length);
        rest += length + strspn(rest + length, " ");
    }
    free(text);
    sheet->text[0] = '\0';
}

void jm_sheet_end_line(struct jm_sheet *sheet, const char *label)
{
    end_text(sheet, label, TEXT_WIDTH, 1);
}

void jm_sheet_end_long_line(struct jm_sheet *sheet, const char *label)
{
    end_text(sheet, label, SIZE_MAX, 1);
}

void jm_sheet_end_paragraph(struct jm_sheet *sheet, const char *label,
                            size_t line_max)
{
    end_text(sheet, label, TEXT_WIDTH, line_max);
}
