/* Numbers as programs get them, in CSV and other parsable text. */
#ifndef AGG_VIEW_EXACT_H
#define AGG_VIEW_EXACT_H

#include "agg/view/value.h"

#define JM_DIGITS_BYTES 32

/* Formats a finite number in its base unit, with 15 significant digits unless
 * it is a count. Returns `digits` or a constant.
 */
const char *jm_value_exactly(enum jm_kind kind, double number,
                             char digits[JM_DIGITS_BYTES]);

#endif
