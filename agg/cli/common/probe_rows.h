/* The rows that joulemark-probe prints, as the source of a table. */
#ifndef JM_CLI_PROBE_ROWS_H
#define JM_CLI_PROBE_ROWS_H

#include "agg/cli/common/listing.h"
#include "agg/report/array.h"
#include "jm/probe.h"

#define JM_SYSROOT_HELP                                                        \
    "      --sysroot=DIR  read /sys, /proc/cpuinfo and nmi_watchdog under "    \
    "DIR\n"

/* Starts zeroed but for its first three fields. */
struct jm_probe_rows {
    const char *task;
    const char *sysroot;
    const char *path;
    char *text;
    struct array cells; /* const char *, row after row */
};

/* Runs the probe, whose rows have `width` cells, and points `rows` at them. */
int jm_probe_rows_fetch(struct jm_probe_rows *probe, size_t width,
                        struct jm_rows *rows, struct jm_error *error);
void jm_probe_rows_release(struct jm_probe_rows *probe);

#endif
