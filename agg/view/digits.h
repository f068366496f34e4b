/* Numbers as text. With printf(), a large table of text or CSV takes 1.3 to 1.9
 * times as long.
 */
#ifndef AGG_VIEW_DIGITS_H
#define AGG_VIEW_DIGITS_H

#include <stdint.h>

#define JM_DIGITS_BYTES 32

/* These return the end of what they wrote, where they put a terminator. */

/* `units` / 10^`decimals`: 1250 and 2 give "12.50". At most 20 decimals. */
char *jm_digits_fixed(char *text, int64_t units, int decimals);

/* A finite number as "%.15g" writes it, but for the rounding of near ties. */
char *jm_digits_real(char *text, double number);

#endif
