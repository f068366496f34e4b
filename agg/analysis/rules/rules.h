/* Each adds its findings to the inquiry. A rule whose input is missing adds
 * none.
 */
#ifndef ANALYSIS_RULES_H
#define ANALYSIS_RULES_H

#include "agg/analysis/inquiry.h"

void rule_slow_node(struct inquiry *inquiry);
void rule_straggler(struct inquiry *inquiry);

#endif
