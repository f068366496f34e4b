#include "agg/view/text_layout.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "agg/view/text.h"

#define TEXT_WIDTH (TEXT_LAYOUT_WIDTH - TEXT_LAYOUT_LABEL_WIDTH)

/* Returns text for the caller to free, or NULL. */
static char *make_fit(struct text_layout *layout, const char *text,
                      size_t width)
{
    char *harmless = jm_text_harmless(text);

    if (harmless)
        jm_text_cut(harmless, width);
    else
        layout->failed = true;
    return harmless;
}

struct jm_name text_layout_name(struct text_layout *layout, const char *text,
                                size_t width)
{
    char *fitting = make_fit(layout, text, width);
    struct jm_name name;

    snprintf(name.text, sizeof(name.text), "%s", fitting ? fitting : "");
    free(fitting);
    return name;
}

JM_PRINTF(2, 0)
static void append(struct text_layout *layout, const char *format,
                   va_list arguments)
{
    size_t used = strlen(layout->text);

    vsnprintf(layout->text + used, sizeof(layout->text) - used, format,
              arguments);
}

void text_layout_add(struct text_layout *layout, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    append(layout, format, arguments);
    va_end(arguments);
}

bool text_layout_add_if_room(struct text_layout *layout, const char *format,
                             ...)
{
    size_t used = strlen(layout->text);
    va_list arguments;
    char *line;
    bool fits;

    va_start(arguments, format);
    append(layout, format, arguments);
    va_end(arguments);
    line = make_fit(layout, layout->text, SIZE_MAX);
    fits = line && jm_text_width(line) <= TEXT_WIDTH;
    free(line);
    if (!fits)
        layout->text[used] = '\0';
    return fits;
}

static void put_line(struct text_layout *layout, const char *label,
                     const char *text, size_t length)
{
    bool bold;

    if (++layout->line_count > layout->line_max && layout->line_max)
        return;
    if (!layout->out)
        return;
    bold = *label && jm_text_may_colour(layout->out);
    if (fprintf(layout->out, "%s%-*s%s%.*s\n", bold ? JM_TEXT_BOLD : "",
                TEXT_LAYOUT_LABEL_WIDTH, label, bold ? JM_TEXT_PLAIN : "",
                (int)length, text)
        < 0)
        layout->failed = true;
}

static void end_text(struct text_layout *layout, const char *label,
                     size_t width, size_t line_max)
{
    char *text = make_fit(layout, layout->text, SIZE_MAX);

    for (char *rest = text; rest && *rest; label = "") {
        size_t length;
        const char *space;

        if (--line_max == 0)
            jm_text_cut(rest, width);
        length = jm_text_fit(rest, width);
        space = rest[length] ? memrchr(rest, ' ', length + 1) : NULL;
        if (space && space > rest)
            length = (size_t)(space - rest);
        put_line(layout, label, rest, length);
        rest += length + strspn(rest + length, " ");
    }
    free(text);
    layout->text[0] = '\0';
}

void text_layout_end_line(struct text_layout *layout, const char *label)
{
    end_text(layout, label, TEXT_WIDTH, 1);
}

void text_layout_end_long_line(struct text_layout *layout, const char *label)
{
    end_text(layout, label, SIZE_MAX, 1);
}

void text_layout_end_paragraph(struct text_layout *layout, const char *label,
                               size_t line_max)
{
    end_text(layout, label, TEXT_WIDTH, line_max);
}
