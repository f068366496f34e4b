/* The rows that joulemark-probe prints, as the source of a table. */
#ifndef AGG_CLI_SUPPORT_PROBE_ROWS_H
#define AGG_CLI_SUPPORT_PROBE_ROWS_H

#include "agg/cli/support/table_command.h"
#include "common/array.h"
#include "jm/probe.h"

#define JM_SYSROOT_HELP                                                        \
    "      --sysroot=DIR  read /sys, /proc/cpuinfo and nmi_watchdog under "    \
    "DIR\n"

#define JM_OPTION_SYSROOT JM_OPTION_OWN

/* Starts as JM_PROBE_ROWS(), and a command's options change the first three. */
struct jm_probe_rows {
    const char *task;
    const char *sysroot;
    const char *path;
    const struct jm_column *columns; /* one for each cell of a row */
    size_t column_count;
    char *text;
    struct array values; /* struct jm_value, row after row */
};

#define JM_PROBE_ROWS(first_task, all_columns)                                 \
    {                                                                          \
        .task = (first_task), .sysroot = "", .path = "",                       \
        .columns = (all_columns), .column_count = JM_COUNT(all_columns)        \
    }

/* Runs the probe, and makes `rows` fit for jm_probe_rows_get(). */
int jm_probe_rows_fetch(struct jm_probe_rows *probe, struct jm_rows *rows,
                        struct jm_error *error);
void jm_probe_rows_release(struct jm_probe_rows *probe);

/* A table's get_row(). */
void jm_probe_rows_get(const void *context, size_t row,
                       struct jm_value *values);

#endif
