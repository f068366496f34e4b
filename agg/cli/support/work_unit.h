/* How much work a job did, as the user states it with --per. */
#ifndef AGG_CLI_SUPPORT_WORK_UNIT_H
#define AGG_CLI_SUPPORT_WORK_UNIT_H

#include <math.h>

#include "jm/error.h"

struct jm_work {
    double count;  /* NaN if none was stated */
    char unit[24]; /* one of them: "step" */
};

#define JM_NO_WORK ((struct jm_work){.count = NAN})

/* Takes "400steps", "2.5 ns" or "1e6". */
int jm_work_parse(const char *text, struct jm_work *work,
                  struct jm_error *error);

#endif
