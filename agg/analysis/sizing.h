/* What the next run of a job should ask Slurm for. */
#ifndef AGG_ANALYSIS_SIZING_H
#define AGG_ANALYSIS_SIZING_H

#include "agg/report/source.h"

#define SIZING_TEXT_BYTES 64

/* Each is NaN where there is nothing to say. */
struct sizing {
    /* The most that this run and the comparable earlier ones needed. */
    double needed_s;
    double needed_bytes; /* on one node */
    /* The same with a margin, rounded up. */
    double advised_s;
    double advised_bytes;
};

/* Only a job that completed, and was seen whole, shows what it needs. A job
 * with whole nodes gets no advice on memory.
 */
struct sizing sizing_of(const struct jm_source *source);

/* What the job may use on one node. NaN if it has no limit, or whole nodes. */
double sizing_memory_request_bytes(const struct jm_source *source);

/* What to ask for, if so much is needed. */
double sizing_advised_s(double needed_s);
double sizing_advised_bytes(double needed_bytes);

/* Writes "--time=1:30:00 --mem=2G", without an option whose value is NaN.
 * Returns `text`.
 */
const char *sizing_options(double time_s, double memory_bytes,
                           char text[SIZING_TEXT_BYTES]);

#endif
