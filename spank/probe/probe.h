/* joulemark-probe: what its tasks share. See jm/probe.h. */
#ifndef SPANK_PROBE_PROBE_H
#define SPANK_PROBE_PROBE_H

#include "jm/config.h"
#include "jm/probe.h"
#include "spank/probe/kernels.h"
#include "spank/sensors/counters/counters.h"
#include "spank/sensors/meters/meters.h"

struct probe {
    struct jm_config config; /* the site's, with the caller's sysroot */
    struct machine machine;
    struct cores cores;
};

/* In rows.c. A NULL cell is empty. */
void rows_print(const char *const *cells, size_t count);

JM_PRINTF(4, 5)
void rows_print_check(const char *name, const char *status, const char *remedy,
                      const char *detail_format, ...);

/* The status of what a note says is missing. */
const char *rows_status_of(const struct jm_note *note);

/* In trial.c: one event, opened for the caller. */
struct trial {
    struct events events;
    struct counters counters;
    struct notes notes; /* the first says why it is not counted */
};

/* Fails if it is not counted. `cpu` is -1 to follow this process. */
int trial_open(struct trial *trial, const struct probe *probe, const char *name,
               int cpu);

/* What it has counted by now. NaN if it is missing, with a note. */
double trial_read(struct trial *trial);
void trial_close(struct trial *trial);

/* Runs a program from PATH for a limited time, and takes what it prints.
 * Returns its status as from wait(2), or -1.
 */
int program_run(const char *const *arguments, unsigned limit_s, char *output,
                size_t size);

/* In hardware.c. Reads all meters, and waits even for slow drivers. */
void hardware_read_meters(struct meters *meters);

/* These print rows. */
void catalogue_print(const struct probe *probe, bool all);
void hardware_check(const struct probe *probe);
void jobs_check(const char *spool);
void setup_check(const struct probe *probe);
void validate_counters(const struct probe *probe);
void validate_energy(const struct probe *probe, struct stream *stream);
int capture_machine(const struct probe *probe, const char *path,
                    struct jm_error *error);

#endif
