/* In slurmstepd: joins the collector and sets the tasks' environment. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/preload.h"
#include "jm/record.h"
#include "spank/plugin/flags.h"
#include "spank/plugin/identity.h"
#include "spank/plugin/plugin.h"

static struct jm_session session;
static bool profiled;
static uint32_t running_tasks;
static long largest_child_kib;

static void show_messages(void)
{
    if (*session.messages)
        slurm_spank_log("%s", session.messages);
    session.messages[0] = '\0';
}

/* Fails for a step that runs nothing of the user's, such as extern. */
static int read_step(spank_t spank, struct jm_step_start *step)
{
    uint32_t id = UINT32_MAX;
    char **argv = NULL;
    int argc = 0;

    spank_get_item(spank, S_JOB_STEPID, &id);
    step->id = identity_step_id(id);
    if (step->id == JM_NONE)
        return -1;
    step->node_count = step->task_count = 1;
    if (step->id >= 0)
        identity_read_step_size(spank, step);
    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &running_tasks);
    if (spank_get_item(spank, S_JOB_ARGV, &argc, &argv) == ESPANK_SUCCESS)
        jm_session_set_command(&session, argc, argv);
    return 0;
}

static void read_place_in_job(spank_t spank, const struct jm_options *options,
                              struct jm_step_start *step)
{
    const char *job_output =
        identity_variable(spank, PLUGIN_JOB_OUTPUT_VARIABLE);

    if (step->id == JM_STEP_BATCH)
        job_output = options->level > JM_LEVEL_OFF ? options->output : NULL;
    step->job_has_flag = job_output != NULL;
    snprintf(step->job_output, sizeof(step->job_output), "%s",
             job_output ? job_output : "");
    if (step->id == JM_STEP_BATCH)
        return;
    step->joins_allocation = !identity_variable(spank, PLUGIN_NEW_JOB_VARIABLE);
    if (identity_variable(spank, PLUGIN_OWN_REPORT_VARIABLE))
        step->ending = JM_ENDING_OWN_REPORT;
    else if (!identity_variable(spank, PLUGIN_BATCH_VARIABLE))
        step->ending = JM_ENDING_REPORT;
}

static const char *get_variable(void *spank, const char *name)
{
    return identity_variable(spank, name);
}

static void set_variable(void *spank, const char *name, const char *value)
{
    if (value)
        spank_setenv(spank, name, value, true);
    else
        spank_unsetenv(spank, name);
}

/* A step that is not at level on drops what it inherited from one that is. */
static void set_preload(spank_t spank, bool on)
{
    struct preload_environment tasks = {get_variable, set_variable, spank};

    if (on)
        preload_enable(&tasks, session.ready.text);
    else
        preload_disable(&tasks);
}

static void announce_batch(spank_t spank)
{
    char id[16];

    snprintf(id, sizeof(id), "%u", session.open.job.id);
    spank_setenv(spank, PLUGIN_BATCH_VARIABLE, id, true);
}

void step_begin(spank_t spank, const char *config_path)
{
    const struct jm_options *options = flags_of_step(spank);
    struct jm_open *open = &session.open;
    struct rusage self;
    enum jm_level level;

    jm_session_init(&session, JM_ROLE_STEP);
    if (read_step(spank, &open->step) < 0)
        return;
    open->options = *options;
    snprintf(open->config_path, sizeof(open->config_path), "%s", config_path);
    identity_read(spank, &open->job);
    read_place_in_job(spank, options, &open->step);
    level = jm_session_open(&session);
    set_preload(spank, level == JM_LEVEL_ON);
    profiled = level != JM_LEVEL_OFF;
    if (profiled && session.ready.gives_summary)
        announce_batch(spank);
    /* A task starts as a copy of this process, and a larger one by then. */
    getrusage(RUSAGE_SELF, &self);
    largest_child_kib = 2 * self.ru_maxrss;
}

/* This runs in the task's process, which has joined the job's namespaces and
 * has yet to run anything of the user's.
 */
void step_task_init_privileged(spank_t spank)
{
    int local_id = -1;

    spank_get_item(spank, S_TASK_ID, &local_id);
    if (profiled && local_id == 0)
        jm_session_show_mounts(&session);
}

/* This runs there too, once Slurm has completed the task's environment. */
void step_task_init(spank_t spank)
{
    if (profiled && session.open.step.id == JM_STEP_BATCH)
        jm_session_tell_attempt(&session, identity_restart_count(spank));
}

void step_task_begin(spank_t spank)
{
    uint32_t id = 0;
    pid_t pid = 0;

    if (profiled && spank_get_item(spank, S_TASK_PID, &pid) == ESPANK_SUCCESS) {
        spank_get_item(spank, S_TASK_GLOBAL_ID, &id);
        jm_session_task_begin(&session, (int32_t)id, pid);
    }
    /* The first hook whose output reaches the user. */
    show_messages();
}

/* Samples can miss a late peak. The kernel keeps the largest of all reaped
 * children, so when that has grown it is this task's.
 */
static double peak_rss_of_reaped_task(void)
{
    struct rusage children;

    if (getrusage(RUSAGE_CHILDREN, &children) < 0
        || children.ru_maxrss <= largest_child_kib)
        return NAN;
    largest_child_kib = children.ru_maxrss;
    return 1024.0 * (double)largest_child_kib;
}

void step_task_end(spank_t spank)
{
    struct jm_request ended = {.cpu_s = NAN};

    if (!profiled)
        return;
    ended.peak_rss_bytes = peak_rss_of_reaped_task();
    spank_get_item(spank, S_TASK_GLOBAL_ID, &ended.task_id);
    spank_get_item(spank, S_TASK_EXIT_STATUS, &ended.wait_status);
    jm_session_task_end(&session, ended);
    /* srun asks for the summary once this hook has returned on all nodes. */
    if (--running_tasks == 0)
        step_end();
}

void step_end(void)
{
    if (!profiled)
        return;
    profiled = false;
    /* Some tasks never started. */
    if (running_tasks > 0 && session.wait_status == 0)
        session.wait_status = JM_NONE;
    /* slurmstepd's standard error is a batch job's output file. */
    jm_session_close(&session,
                     session.ready.gives_summary ? STDERR_FILENO : -1);
    show_messages();
}
