/* What Slurm's own files say about Joulemark. */
#ifndef JM_SLURM_SETUP_H
#define JM_SLURM_SETUP_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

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

#define SLURM_GPU_FILES_MAX 64

/* What gres.conf says of one node's GPUs. */
struct slurm_gpus {
    bool is_in_pci_order; /* a vendor's library finds them */
    size_t file_count;
    char files[SLURM_GPU_FILES_MAX][32]; /* without their directories */
};

/* Reads the gres.conf beside slurm.conf, if there is one. */
void slurm_setup_find_gpus(struct slurm_gpus *gpus, const char *node);

#endif
