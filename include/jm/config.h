/* joulemark.conf. */
#ifndef JM_CONFIG_H
#define JM_CONFIG_H

#include <limits.h>
#include <stdbool.h>

#include "jm/error.h"
#include "jm/options.h"
#include "jm/rates.h"

#define JM_CONFIG_VARIABLE "JOULEMARK_CONF"

/* [findings]: what a rule must see before it speaks. Shares are of 1. */
struct jm_thresholds {
    double min_loss_s; /* that a straggler costs each rank */
    double min_run_s;  /* before the use of resources is judged */
    double hang_wait_s;
    double straggler_share;
    double slow_node_share;
    double bandwidth_share;
    double idle_share;
    double mpi_share;
    double tiny_messages_share;
    double memory_share;
    double memory_growth_share;
};

struct jm_config {
    enum jm_level default_level;
    double min_interval_s;
    char spool[PATH_MAX];
    size_t spool_limit_bytes; /* for one job */
    char sysroot[PATH_MAX];
    bool resctrl;          /* tasks get monitoring groups */
    bool raw_events;       /* users may name core events by their codes */
    char node_events[256]; /* patterns of the other PMUs that they may name */
    double peak_bandwidth_bytes_per_s; /* of one socket; 0 if not stated */
    struct jm_rates rates;
    double idle_watts;                 /* of the whole node; 0 if not stated */
    double full_watts;                 /* likewise */
    char archive[PATH_MAX];            /* "" for none */
    char archive_user[LOGIN_NAME_MAX]; /* a name or a number; "" for root */
    struct jm_thresholds findings;
};

void jm_config_defaults(struct jm_config *config);

/* Fills `config` from the defaults and the file. `node` is what %n stands for.
 * An empty `path` means the installed place, where the file is optional.
 *
 * A bad line is skipped, so `config` is usable even after a failure. The error
 * describes the first one.
 */
int jm_config_load(struct jm_config *config, const char *path, const char *node,
                   struct jm_error *error);

#endif
