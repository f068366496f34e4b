/* The symbols that Slurm looks up, each routed to its context's file. */
#include <string.h>

/* SPANK_PLUGIN and the hooks are all that this library exports. */
#pragma GCC visibility push(default)
#include <stdint.h>

#include <slurm/spank.h>

SPANK_PLUGIN(joulemark, 1)
#pragma GCC visibility pop

#include "spank/plugin/flags.h"
#include "spank/plugin/identity.h"
#include "spank/plugin/plugin.h"

#define CONFIG_ARGUMENT "config="

static const char *config_path(int argc, char **argv)
{
    const char *path = "";

    for (int i = 0; i < argc; i++)
        if (strncmp(argv[i], CONFIG_ARGUMENT, strlen(CONFIG_ARGUMENT)) == 0)
            path = argv[i] + strlen(CONFIG_ARGUMENT);
        else
            slurm_error("joulemark: plugstack.conf: \"%s\" is ignored: the "
                        "only argument is " CONFIG_ARGUMENT "PATH",
                        argv[i]);
    return path;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
    flags_register(spank);
    if (spank_context() == S_CTX_LOCAL)
        srun_init(spank);
    else if (spank_context() == S_CTX_ALLOCATOR)
        flags_forget_outer_job();
    else if (spank_context() == S_CTX_SLURMD)
        node_announce(spank, JM_ROLE_NODE_START, config_path(argc, argv));
    return 0;
}

int slurm_spank_local_user_init(spank_t spank, int argc, char **argv)
{
    srun_launch(spank);
    return 0;
}

int slurm_spank_job_prolog(spank_t spank, int argc, char **argv)
{
    node_announce(spank, JM_ROLE_PROLOG, config_path(argc, argv));
    return 0;
}

int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv)
{
    if (spank_context() == S_CTX_REMOTE)
        step_begin(spank, config_path(argc, argv));
    return 0;
}

int slurm_spank_task_init_privileged(spank_t spank, int argc, char **argv)
{
    step_task_init_privileged(spank);
    return 0;
}

int slurm_spank_task_init(spank_t spank, int argc, char **argv)
{
    step_task_init(spank);
    return 0;
}

int slurm_spank_task_post_fork(spank_t spank, int argc, char **argv)
{
    if (identity_is_extern_step(spank))
        node_announce(spank, JM_ROLE_EXTERN_START, config_path(argc, argv));
    else
        step_task_begin(spank);
    return 0;
}

int slurm_spank_task_exit(spank_t spank, int argc, char **argv)
{
    step_task_end(spank);
    return 0;
}

int slurm_spank_exit(spank_t spank, int argc, char **argv)
{
    if (identity_is_extern_step(spank))
        node_announce(spank, JM_ROLE_EXTERN_END, config_path(argc, argv));
    else if (spank_context() == S_CTX_REMOTE)
        step_end();
    else if (spank_context() == S_CTX_LOCAL)
        srun_exit(config_path(argc, argv));
    return 0;
}

int slurm_spank_job_epilog(spank_t spank, int argc, char **argv)
{
    node_announce(spank, JM_ROLE_EPILOG, config_path(argc, argv));
    return 0;
}
