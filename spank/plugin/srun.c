/* In srun: tells the nodes what only this side knows about the output path. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "jm/queue.h"
#include "spank/plugin/flags.h"
#include "spank/plugin/plugin.h"

/* As they were before srun put its own values there. */
static char allocation_id[16];
static struct jm_options allocation;

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value ? value : "";
}

void srun_init(spank_t spank)
{
    snprintf(allocation_id, sizeof(allocation_id), "%s",
             variable("SLURM_JOB_ID"));
    flags_read_inherited(spank, &allocation);
}

/* No variable holds the job's working directory, and the prolog is given
 * srun's instead.
 */
static void ask_slurm_for_work_dir(void)
{
    struct jm_queue_entry job;

    if (jm_queue_look_up((uint32_t)strtoul(allocation_id, NULL, 10), &job) == 1)
        setenv(PLUGIN_WORK_DIR_VARIABLE, job.work_dir, true);
}

void srun_launch(void)
{
    const struct jm_options *options = flags_of_command();
    const struct jm_options *job_options =
        *allocation_id ? &allocation : options;
    char directory[PATH_MAX];

    unsetenv(PLUGIN_STEP_DIR_VARIABLE);
    unsetenv(PLUGIN_JOB_OUTPUT_VARIABLE);
    if (job_options->level > JM_LEVEL_OFF)
        setenv(PLUGIN_JOB_OUTPUT_VARIABLE, job_options->output, true);
    if (!*allocation_id
        || strcmp(allocation_id, variable(PLUGIN_BATCH_VARIABLE)) != 0) {
        /* Left over from the job that this one was submitted from. */
        unsetenv(PLUGIN_BATCH_VARIABLE);
        unsetenv(PLUGIN_WORK_DIR_VARIABLE);
    }
    if (!*allocation_id
        || (options->level <= JM_LEVEL_OFF && allocation.level <= JM_LEVEL_OFF))
        return;
    if (!getenv(PLUGIN_WORK_DIR_VARIABLE))
        ask_slurm_for_work_dir();
    if (*options->output && strcmp(options->output, allocation.output) != 0
        && getcwd(directory, sizeof(directory)))
        setenv(PLUGIN_STEP_DIR_VARIABLE, directory, true);
}
