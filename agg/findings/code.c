#include "agg/findings/code.h"

#include <stdlib.h>

#include "agg/analysis/functions.h"
#include "agg/analysis/stacks.h"

#define NAMED_MAX 2
#define NAME_WIDTH 40
#define LAG_SHARE_MIN 0.2

bool finding_append_place(char *text, const struct rule_context *context,
                          const char *before, const struct report_rank *rank)
{
    const struct report_place *place =
        stack_own_place(stack_of(context->source, rank));

    if (place)
        finding_append(text, "%s in %.160s", before,
                       stack_describe(place).text);
    return place != NULL;
}

static void add_work(struct rule_context *context,
                     const struct report_rank *rank, double sign,
                     double *work_s)
{
    size_t count;
    struct report_rank_function *rows = context_read(
        context, REPORT_RANK_FUNCTIONS, context_row(context, rank), &count);

    for (size_t i = 0; i < count; i++)
        work_s[rows[i].function_row] += sign * rows[i].work_s;
    free(rows);
}

bool finding_append_functions(char *text, struct rule_context *context,
                              const struct report_rank *slow,
                              const struct report_rank *typical, double lag_s)
{
    size_t count, named = 0;
    const struct report_function *functions =
        context_rows(context, REPORT_FUNCTIONS, &count);
    double *extra_s;

    if (count == 0 || isnan(slow->sampled_s + typical->sampled_s)
        || !(extra_s = context_allocate(context, count, sizeof(*extra_s))))
        return false;
    add_work(context, slow, 1, extra_s);
    add_work(context, typical, -1, extra_s);
    for (; named < NAMED_MAX; named++) {
        size_t most = 0;

        for (size_t i = 0; i < count; i++)
            if (extra_s[i] > extra_s[most])
                most = i;
        if (!(extra_s[most] > LAG_SHARE_MIN * lag_s))
            break;
        finding_append(text, " %s %.80s (+%s)", named ? "and" : "in",
                       functions_label(&functions[most], NAME_WIDTH).text,
                       SECONDS(extra_s[most]));
        extra_s[most] = 0;
    }
    free(extra_s);
    return named > 0;
}
