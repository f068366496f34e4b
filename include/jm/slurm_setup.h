/* What Slurm's own files say about Joulemark. */
#ifndef JM_SLURM_SETUP_H
#define JM_SLURM_SETUP_H

#include <limits.h>
#include <stdbool.h>

/* Paths are empty if there is no such thing. */
struct slurm_setup {
    char conf_path[PATH_MAX];
    char plugstack_path[PATH_MAX]; /* where Slurm looks, even in vain */
    char plugin_path[PATH_MAX];    /* as plugstack.conf writes it */
    char config_path[PATH_MAX];    /* its config= */
    bool prolog_runs_in_job;
};

/* Starts from SLURM_CONF, or else from the usual places of slurm.conf. */
void slurm_setup_find(struct slurm_setup *setup);

#endif
