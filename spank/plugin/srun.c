/* In srun: tells the nodes what only this side knows, and prints the summary
 * once the step has ended. So no hook on a node ever waits for a report.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/child.h"
#include "jm/config.h"
#include "jm/messenger.h"
#include "spank/plugin/flags.h"
#include "spank/plugin/identity.h"
#include "spank/plugin/plugin.h"

/* The messenger also needs time to find the job's first collector. */
#define MESSENGER_TIMEOUT_MS (3 * MESSENGER_REPORT_WAIT_MS)

/* As they were before srun put its own values there. */
static char allocation_id[16];
static struct jm_options allocation;

/* The arguments of the messenger's `summary`. */
static struct {
    const char *mode; /* NULL if there will be no summary */
    char job_id[16];
    char step_id[16];
    char nodes[JM_NODE_LIST_BYTES_MAX];
    const char *output;
    char directory[PATH_MAX];
} request;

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

static void describe_step(spank_t spank)
{
    uint32_t job_id = 0, step_id = 0;

    spank_get_item(spank, S_JOB_ID, &job_id);
    spank_get_item(spank, S_JOB_STEPID, &step_id);
    snprintf(request.step_id, sizeof(request.step_id), "%d",
             (int)identity_step_id(step_id));
    identity_read_components(spank, request.nodes);
    if (*request.nodes)
        job_id = (uint32_t)strtoul(request.nodes, NULL, 10);
    else if (*variable("SLURM_JOB_NODELIST")
             && snprintf(request.nodes, sizeof(request.nodes), "%u:%s", job_id,
                         variable("SLURM_JOB_NODELIST"))
                    >= (int)sizeof(request.nodes))
        request.nodes[0] = '\0';
    snprintf(request.job_id, sizeof(request.job_id), "%u", job_id);
}

static const char *choose_mode(const struct jm_options *options)
{
    bool in_batch =
        *allocation_id && strcmp(variable("ENVIRONMENT"), "BATCH") == 0;

    if (*request.output)
        return options->level == JM_LEVEL_OFF ? "quiet" : "flag";
    if (options->level == JM_LEVEL_OFF || getenv(PLUGIN_BATCH_VARIABLE))
        return NULL;
    if (options->level != JM_LEVEL_UNSET)
        return "flag";
    /* If the site's default gave this job a summary, its script would say so.
     */
    return in_batch ? NULL : "default";
}

/* Slurm calls this for each component of a heterogeneous step, in turn. */
void srun_launch(spank_t spank)
{
    const struct jm_options *options = flags_of_command();
    const struct jm_options *job_options =
        *allocation_id ? &allocation : options;

    unsetenv(PLUGIN_OWN_REPORT_VARIABLE);
    unsetenv(PLUGIN_JOB_OUTPUT_VARIABLE);
    unsetenv(PLUGIN_NEW_JOB_VARIABLE);
    if (job_options->level > JM_LEVEL_OFF)
        setenv(PLUGIN_JOB_OUTPUT_VARIABLE, job_options->output, true);
    if (!*allocation_id)
        setenv(PLUGIN_NEW_JOB_VARIABLE, "1", true);
    /* It may be left over from the job that this one was submitted from. */
    if (strcmp(allocation_id, variable(PLUGIN_BATCH_VARIABLE)) != 0)
        unsetenv(PLUGIN_BATCH_VARIABLE);
    request.output = "";
    if (*allocation_id && *options->output
        && strcmp(options->output, allocation.output) != 0
        && (options->level > JM_LEVEL_OFF || allocation.level > JM_LEVEL_OFF)
        && getcwd(request.directory, sizeof(request.directory))) {
        request.output = options->output;
        setenv(PLUGIN_OWN_REPORT_VARIABLE, "1", true);
    }
    request.mode = choose_mode(options);
    describe_step(spank);
}

void srun_exit(const char *config_path)
{
    static char config[PATH_MAX + sizeof(JM_CONFIG_VARIABLE)];
    static char text[3 * PATH_MAX];
    const char *arguments[] = {
        JM_MESSENGER_PATH,
        "summary",
        request.mode,
        request.job_id,
        *allocation_id ? variable("SLURM_RESTART_COUNT") : "",
        request.nodes,
        request.step_id,
        request.output,
        request.directory,
        NULL,
    };
    char *variables[CHILD_VARIABLES_MAX];
    int status;

    if (!request.mode)
        return;
    snprintf(config, sizeof(config), JM_CONFIG_VARIABLE "=%s",
             *config_path ? config_path : JM_CONFIG_PATH);
    variables[child_plain_environment(variables)] = config;
    status = child_capture(arguments, variables, MESSENGER_TIMEOUT_MS, text,
                           sizeof(text));
    if (status == MESSENGER_DONE && *text)
        fprintf(stderr, "%s%s", text,
                text[strlen(text) - 1] == '\n' ? "" : "\n");
    else if (status != MESSENGER_DONE && status != MESSENGER_NO_ANSWER
             && strcmp(request.mode, "default") != 0)
        fprintf(stderr,
                "joulemark: warning: there is no summary: %s; the report is "
                "written when the job ends\n",
                text);
}
