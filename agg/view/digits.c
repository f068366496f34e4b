#include "agg/view/digits.h"

#include <math.h>
#include <stdio.h>

#define SIGNIFICANT_MIN 1e14L /* the least number of 15 digits */

char *jm_digits_fixed(char *text, int64_t units, int decimals)
{
    uint64_t rest = units < 0 ? -(uint64_t)units : (uint64_t)units;
    char reversed[JM_DIGITS_BYTES];
    int count = 0;

    do {
        reversed[count++] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0 || count <= decimals);
    if (units < 0)
        *text++ = '-';
    while (count > 0) {
        if (count == decimals)
            *text++ = '.';
        *text++ = reversed[--count];
    }
    *text = '\0';
    return text;
}

char *jm_digits_real(char *text, double number)
{
    long double magnitude = fabs(number), scale = 1;
    int decimals = 0;
    int64_t units;

    if (magnitude < 1e-4 || magnitude >= SIGNIFICANT_MIN)
        return number == 0
                   ? jm_digits_fixed(text, 0, 0)
                   : text + snprintf(text, JM_DIGITS_BYTES, "%.15g", number);
    for (; magnitude * scale < SIGNIFICANT_MIN; decimals++)
        scale *= 10;
    units = (int64_t)(magnitude * scale + 0.5L);
    for (; decimals > 0 && units % 10 == 0; decimals--)
        units /= 10;
    return jm_digits_fixed(text, number < 0 ? -units : units, decimals);
}
