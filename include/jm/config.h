/* joulemark.conf. */
#ifndef JM_CONFIG_H
#define JM_CONFIG_H

#include <limits.h>
#include <stdbool.h>

#include "jm/error.h"
#include "jm/options.h"
#include "jm/rates.h"

#define JM_CONFIG_VARIABLE "JOULEMARK_CONF"
/* How long a hook of Slurm's waits for a file system to give it the file. */
#define JM_CONFIG_WAIT_S 2
#define JM_CONFIG_PROBLEMS_MAX 10
#define JM_NODE_EVENTS_BYTES_MAX 256
#define JM_CONFIG_KEYS_MAX 64

/* What [collect] meters can name. */
enum jm_meter_source {
    JM_SOURCE_CRAY,
    JM_SOURCE_COMMAND,
    JM_SOURCE_IPMI,
    JM_SOURCE_PERF,
    JM_SOURCE_POWERCAP,
    JM_SOURCE_HWMON,
    JM_SOURCE_NVML,
    JM_SOURCE_AMDGPU,
    JM_SOURCE_INTEL_GPU,
    JM_SOURCE_DRAM,
    JM_SOURCE_COUNT,
};

#define JM_SOURCE_OFF (-1)

struct jm_config {
    enum jm_level default_level;
    bool default_report; /* a job without the flag gets a summary and a file */
    double min_interval_s;
    char spool[PATH_MAX];
    size_t spool_limit_bytes; /* for one job */
    char sysroot[PATH_MAX];
    bool resctrl;    /* tasks get monitoring groups */
    bool raw_events; /* users may name core events by their codes */
    /* Patterns of the other PMUs that they may name. */
    char node_events[JM_NODE_EVENTS_BYTES_MAX];
    /* For each source: JM_SOURCE_OFF, its place from 1 among those that the
     * site prefers, or else 0.
     */
    int meter_places[JM_SOURCE_COUNT];
    char power_command[PATH_MAX];      /* "" for none */
    double peak_bandwidth_bytes_per_s; /* of one socket; 0 if not stated */
    double peak_flops_per_s;           /* likewise */
    struct jm_rates rates;
    bool charges_share;  /* and not the whole node, to a job that is alone */
    unsigned slurm_cpus; /* that jobs can get on this node; 0 if not stated */
    double idle_watts;   /* of the whole node; 0 if not stated */
    double full_watts;   /* likewise */
    char archive[PATH_MAX];            /* "" for none */
    char archive_user[LOGIN_NAME_MAX]; /* a name or a number; "" for root */
    double min_loss_s; /* that each rank must lose for a finding to be made */
    double min_run_s;  /* below which the use of resources is not judged */
    double thresholds[JM_CONFIG_KEYS_MAX]; /* see jm_config_threshold() */
};

/* A file's mistakes, in its order. If more than fit, the last counts them. */
struct jm_config_problems {
    size_t count;
    struct jm_error list[JM_CONFIG_PROBLEMS_MAX];
    struct jm_error remark; /* names a repeated key; may be empty */
};

void jm_config_defaults(struct jm_config *config);

/* The file's value for a rule's key under [findings], in seconds or as a
 * fraction of 1. NaN if it sets none: the default is defined with the rule.
 */
double jm_config_threshold(const struct jm_config *config, const char *key);

/* Fills `config` from the defaults and the file. `node` is what %n stands for.
 * An empty `path` means the installed place, where the file is optional.
 *
 * Fails if there are problems, but `config` is usable even then: a bad line is
 * skipped, and if it was meant for a key that protects the site, that key gets
 * a strict value.
 */
int jm_config_load(struct jm_config *config, const char *path, const char *node,
                   struct jm_config_problems *problems);

/* For a file that cannot be used at all: the defaults, but strict. */
void jm_config_refuse(struct jm_config *config, const struct jm_error *cause,
                      struct jm_config_problems *problems);

/* The rest is for commands. It follows the caller's environment, so the
 * collector must not use it: that gets its path from the plugin.
 */

/* JOULEMARK_CONF, else config= in plugstack.conf, else "". */
const char *jm_site_config_path(void);

struct jm_site_config {
    const char *path; /* never empty */
    struct jm_config config;
    struct jm_config_problems problems;
};

/* That file for this host, read at the first call. */
const struct jm_site_config *jm_site_config(void);

#endif
