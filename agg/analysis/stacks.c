#include "agg/analysis/stacks.h"

#include <string.h>

#include "common/library_kind.h"

struct stack stack_of(const struct jm_source *source,
                      const struct report_rank *rank)
{
    size_t low = 0, count = report_count(source->report, REPORT_FRAMES);
    const struct report_frame *frames;
    struct jm_error ignored;
    size_t end;

    if (rank->stack < 0
        || !(frames = report_rows(source->report, REPORT_FRAMES, &ignored)))
        return (struct stack){0};
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;

        if (frames[middle].stack < rank->stack)
            low = middle + 1;
        else
            high = middle;
    }
    for (end = low; end < count && frames[end].stack == rank->stack;)
        end++;
    return (struct stack){frames + low, end - low};
}

/* MPI calls other libraries in its turn, so the search starts outside it. */
const struct report_place *stack_own_place(struct stack stack)
{
    size_t first = 0;

    for (size_t i = 0; i < stack.count; i++)
        if (library_kind_of(stack.frames[i].place.object) == LIBRARY_MPI)
            first = i + 1;
    for (size_t i = first; i < stack.count; i++) {
        const struct report_place *place = &stack.frames[i].place;

        if (*place->object && *place->object != '['
            && library_kind_of(place->object) == LIBRARY_OTHER)
            return place;
    }
    return NULL;
}

struct place_text stack_describe(const struct report_place *place)
{
    const char *function = *place->function ? place->function : "unnamed code";
    struct place_text result;

    if (*place->file && place->line > 0)
        snprintf(result.text, sizeof(result.text), "%.255s (%.100s:%d)",
                 function, basename(place->file), place->line);
    else
        snprintf(result.text, sizeof(result.text), "%.255s (%.100s)", function,
                 *place->object ? place->object : "unknown file");
    return result;
}
