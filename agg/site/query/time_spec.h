/* Parses times in the forms that sacct accepts. */
#ifndef AGG_SITE_QUERY_TIME_SPEC_H
#define AGG_SITE_QUERY_TIME_SPEC_H

#include <time.h>

#include "jm/error.h"

/* In local time. A date without a year is the latest that is not after `now`.
 */
int time_spec_parse(const char *text, time_t now, double *time_s,
                    struct jm_error *error);

#endif
