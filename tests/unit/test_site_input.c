/* Times as people type them for `acct`. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "agg/site/query/time_spec.h"

#define NOW 1800000000 /* 2027-01-15T09:00:00 in the zone below */

static void times_are_read_as_by_sacct(void **state)
{
    static const char *const cases[][2] = {
        {"2026-07-01", "2026-07-01 00:00:00"},
        {"2026-07-01T13:05", "2026-07-01 13:05:00"},
        {" 2026-7-1 13:05:09\r\n", "2026-07-01 13:05:09"},
        {"20260701", "2026-07-01 00:00:00"},
        {"08:30", "2027-01-15 08:30:00"},
        {"8:30:15 PM", "2027-01-15 20:30:15"},
        {"0110", "2027-01-10 00:00:00"},
        {"1224", "2026-12-24 00:00:00"},
        {"122425", "2025-12-24 00:00:00"},
        {"12/24/25-06:00", "2025-12-24 06:00:00"},
        {"1/2", "2027-01-02 00:00:00"},
        {"03.04.26", "2026-03-04 00:00:00"},
        {"Today", "2027-01-15 00:00:00"},
        {"midnight", "2027-01-15 00:00:00"},
        {"teatime", "2027-01-15 16:00:00"},
        {"yesterday noon", "2027-01-14 12:00:00"},
        {"now", "2027-01-15 09:00:00"},
        {"now-90", "2027-01-15 08:58:30"},
        {"NOW - 2 days", "2027-01-13 09:00:00"},
        {"now+1hour", "2027-01-15 10:00:00"},
        {"", NULL},
        {"2026-02-29", NULL},
        {"2026-07", NULL},
        {"03.04.2026", NULL},
        {"24/12/25", NULL},
        {"25:00", NULL},
        {"now-1month", NULL},
        {"now-", NULL},
        {"now-99999999999999999999days", NULL},
    };

    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        struct jm_error error;
        char text[32] = "refused";
        double time_s;

        if (time_spec_parse(cases[i][0], NOW, &time_s, &error) == 0)
            strftime(text, sizeof(text), "%F %T",
                     localtime(&(time_t){(time_t)time_s}));
        if (strcmp(text, cases[i][1] ? cases[i][1] : "refused") != 0)
            fail_msg("'%s' gives %s", cases[i][0], text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_read_as_by_sacct),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
