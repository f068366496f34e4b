#include "agg/view/exact.h"

#include <sqlite3.h>

/* The C library's snprintf() rounds with arbitrary precision, which makes a
 * large CSV table a quarter slower. SQLite's differs only for near ties.
 */
const char *jm_value_exactly(enum jm_kind kind, double number,
                             char digits[JM_DIGITS_BYTES])
{
    if (kind == JM_KIND_FLAG)
        return number != 0 ? "true" : "false";
    if (jm_kind_is_whole(kind, number) || number == 0)
        return sqlite3_snprintf(JM_DIGITS_BYTES, digits, "%lld",
                                llround(number));
    return sqlite3_snprintf(JM_DIGITS_BYTES, digits, "%.15g", number);
}
