#include "agg/cli/support/work_unit.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int jm_work_parse(const char *text, struct jm_work *work,
                  struct jm_error *error)
{
    char *unit;
    size_t length;

    work->count = strtod(text, &unit);
    unit += strspn(unit, " ");
    length = strlen(unit);
    while (length > 0 && isspace((unsigned char)unit[length - 1]))
        length--;
    if (!(work->count > 0) || isinf(work->count) || length >= sizeof(work->unit)
        || (length > 0
            && (isdigit((unsigned char)*unit)
                || ispunct((unsigned char)*unit))))
        return jm_fail(error,
                       "--per '%s' is not an amount of work such as 400steps "
                       "or 2.5ns; write the number without separators",
                       text);
    /* A symbol such as "ns" is no plural. */
    if (length > 2 && unit[length - 1] == 's')
        length--;
    if (length == 0)
        snprintf(work->unit, sizeof(work->unit), "unit");
    else
        snprintf(work->unit, sizeof(work->unit), "%.*s", (int)length, unit);
    return 0;
}
