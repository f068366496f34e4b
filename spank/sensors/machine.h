/* A node as its /sys and /proc/cpuinfo describe it, under a replaceable root.
 * Paths are relative to that root, as in "sys/class/powercap".
 */
#ifndef SPANK_SENSORS_MACHINE_H
#define SPANK_SENSORS_MACHINE_H

#include <stddef.h>
#include <stdint.h>

#include "common/dir_list.h"
#include "jm/config.h"
#include "jm/error.h"
#include "spank/sensors/cpu_list.h"

enum vendor {
    VENDOR_UNKNOWN,
    VENDOR_INTEL,
    VENDOR_AMD, /* Hygon too, whose family 0x18 is a Zen1 */
    VENDOR_ARM, /* any implementer */
};

/* Of the first CPU in /proc/cpuinfo. What it does not state is 0. */
struct processor {
    enum vendor vendor;
    uint32_t family; /* x86 */
    uint32_t model;
    uint32_t stepping;
    uint32_t implementer; /* Arm */
    uint32_t part;
};

struct machine {
    int root_fd;
    char cpu_model[128]; /* empty if unknown */
    struct processor processor;
    struct cpu_list online_cpus; /* the running kernel's if sysfs has none */
    uint32_t threads_per_core;
    bool is_virtual;

    /* What no file tells. The caller may fill these in after opening. */
    double idle_watts; /* 0 unless the site states it */
    double full_watts;
    const char *job_gpus;  /* from Slurm, as "0,2" or ""; NULL without Slurm */
    const char *node_name; /* Slurm's; may be NULL, as may the next two */
    const char *spool;     /* where the node's collectors share readings */
    const char *power_command;
    int meter_places[JM_SOURCE_COUNT]; /* see struct jm_config */
};

int machine_open(struct machine *machine, const char *sysroot,
                 struct jm_error *error);
void machine_close(struct machine *machine);

/* Takes what the site says of its meters. `config` must outlive the machine. */
void machine_configure(struct machine *machine, const struct jm_config *config);

/* Whether it has NVIDIA's Grace processor, or one with the same cores. */
bool machine_is_grace(const struct machine *machine);

JM_PRINTF(2, 3)
bool machine_has(const struct machine *machine, const char *path_format, ...);

/* Reads a small file, without its trailing white space. */
JM_PRINTF(4, 5)
int machine_read_text(const struct machine *machine, char *text, size_t size,
                      const char *path_format, ...);

/* Reads a file that begins with a decimal number, else fails with EINVAL. */
JM_PRINTF(3, 4)
int machine_read_number(const struct machine *machine, uint64_t *number,
                        const char *path_format, ...);

/* As dir_list_read(). */
struct dir_list machine_list(const struct machine *machine, const char *path);

/* JM_NONE if unknown. */
int32_t machine_package_of(const struct machine *machine, int cpu);
int32_t machine_core_of(const struct machine *machine, int cpu);

/* The id of the package that firmware calls socket `n`; `n` if unknown. */
int32_t machine_nth_package(const struct machine *machine, int32_t n);

#endif
