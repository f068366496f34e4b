#include "agg/cli/summary/summary_functions.h"

#include <string.h>

#include "agg/analysis/functions.h"
#include "agg/analysis/highlights.h"
#include "agg/view/cells.h"

#define TOP_COUNT 4
/* Fewer samples than this say more of chance than of the program. */
#define SAMPLES_MIN 100
#define SHARE_MIN 0.01
#define SHARED_LINE_WIDTH 28
#define OWN_LINE_WIDTH 40

static void write_cause(struct text_layout *layout,
                        const struct jm_source *source)
{
    const struct report_note *note = highlight_note(source, JM_TOPIC_FUNCTIONS);

    if (!note)
        return;
    text_layout_add(layout, "missing: %s", note->cause);
    text_layout_end_line(layout, "Functions");
}

/* To share a line, a name loses its namespaces, but no part of its class. */
static struct function_label label_of(const struct report_function *function,
                                      bool shares_line)
{
    struct function_label label = functions_label(function, SHARED_LINE_WIDTH);

    return shares_line && *label.text != '+'
               ? label
               : functions_label(function, OWN_LINE_WIDTH);
}

bool jm_summary_write_functions(struct text_layout *layout,
                                const struct jm_source *source,
                                size_t list_lines)
{
    struct top_functions top = functions_find_top(source);
    size_t most =
        list_lines > 0 && list_lines < TOP_COUNT ? list_lines : TOP_COUNT;
    size_t shown = 0;

    if (top.samples == 0)
        write_cause(layout, source);
    for (; top.samples >= SAMPLES_MIN && shown < top.count && shown < most
           && top.rows[shown]->work_s >= SHARE_MIN * top.time_s;
         shown++) {
        const struct report_function *function = top.rows[shown];
        struct jm_name name = text_layout_name(
            layout, label_of(function, list_lines == 0).text, OWN_LINE_WIDTH);
        struct jm_formatted share = jm_value_format(
            JM_KIND_SHARE, jm_number(function->work_s / top.time_s));

        if (list_lines == 0) {
            if (!text_layout_add_if_room(layout, "%s%s %s", shown ? ", " : "",
                                         name.text, share.text))
                break;
            continue;
        }
        text_layout_add(layout, "%5s  %s", share.text, name.text);
        if (isfinite(function->energy_j))
            text_layout_add_if_room(
                layout, ", %s",
                JM_FORMAT_FIGURE(JM_KIND_JOULES,
                                 function->energy_j * function->work_s
                                     / function->time_s,
                                 JM_QUALITY_ESTIMATED));
        text_layout_end_line(layout, shown ? "" : "Functions");
    }
    text_layout_end_line(layout, "Functions");
    return shown > 0;
}
