/* What samples and stacks add to a finding. Without them, these add nothing. */
#ifndef AGG_FINDINGS_CODE_H
#define AGG_FINDINGS_CODE_H

#include "agg/findings/context.h"

/* Appends `before` and " in solve (heat.c:12)", from the rank's stack. Returns
 * whether it did.
 */
bool finding_append_place(char *text, const struct rule_context *context,
                          const char *before, const struct report_rank *rank);

/* Appends " in solve (+2.1 s) and pack (+0.4 s)": the functions in which `slow`
 * worked longer than `typical`, if they are a good part of `lag_s`. Returns
 * whether it did.
 */
bool finding_append_functions(char *text, struct rule_context *context,
                              const struct report_rank *slow,
                              const struct report_rank *typical, double lag_s);

#endif
