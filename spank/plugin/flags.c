#include "spank/plugin/flags.h"

#include <stdlib.h>
#include <string.h>

#include "spank/plugin/identity.h"

static int on_flag(int option, const char *value, int remote);

/* struct spank_option lacks const. */
#define FLAG(option, suffix, argument, takes, help)                            \
    [option] = {(char *)"joulemark" suffix,                                    \
                (char *)(argument),                                            \
                (char *)(help),                                                \
                takes,                                                         \
                option,                                                        \
                on_flag}
#define REQUIRED 1
#define OPTIONAL 2

static struct spank_option flags[] = {
    FLAG(JM_OPTION_LEVEL, "", "on|energy|off", OPTIONAL,
         "profile the job into joulemark-JOBID.h5"),
    FLAG(JM_OPTION_OUTPUT, "-output", "PATH", REQUIRED,
         "file or directory for Joulemark's report; takes %j %x %u %A %a"),
    FLAG(JM_OPTION_INTERVAL, "-interval", "TIME", REQUIRED,
         "time between Joulemark's samples, such as 500ms or 2s"),
    FLAG(JM_OPTION_EVENTS, "-events", "LIST", REQUIRED,
         "more events for Joulemark to count, separated by commas"),
    FLAG(JM_OPTION_SCOPE, "-scope", "task|cpu", REQUIRED,
         "whether Joulemark's events follow each task or each CPU"),
    FLAG(JM_OPTION_SAMPLE, "-sample", "HZ|off", REQUIRED,
         "how often Joulemark samples each thread's function"),
    FLAG(JM_OPTION_HANG, "-hang", "TIME", REQUIRED,
         "end a step once its MPI has hung for this long"),
};

#define JOB_VARIABLE_PREFIX "SLURM_SPANK_"
#define FLAGS_VARIABLE(name)                                                   \
    JOB_VARIABLE_PREFIX "_SLURM_SPANK_OPTION_joulemark_" name

static const char *const flag_variables[] = {
    [JM_OPTION_LEVEL] = FLAGS_VARIABLE("joulemark"),
    [JM_OPTION_OUTPUT] = FLAGS_VARIABLE("joulemark_output"),
    [JM_OPTION_INTERVAL] = FLAGS_VARIABLE("joulemark_interval"),
    [JM_OPTION_EVENTS] = FLAGS_VARIABLE("joulemark_events"),
    [JM_OPTION_SCOPE] = FLAGS_VARIABLE("joulemark_scope"),
    [JM_OPTION_SAMPLE] = FLAGS_VARIABLE("joulemark_sample"),
    [JM_OPTION_HANG] = FLAGS_VARIABLE("joulemark_hang"),
};

static struct jm_options options;

static int on_flag(int option, const char *value, int remote)
{
    struct jm_error error;

    /* On a node it is too late to refuse: the value is left out instead. */
    if (jm_options_set(&options, (enum jm_option)option, value, &error) == 0
        || remote)
        return 0;
    slurm_error("--%s: %s", flags[option].name, error.text);
    return -1;
}

void flags_register(spank_t spank)
{
    for (size_t i = 0; i < JM_COUNT(flags); i++)
        spank_option_register(spank, &flags[i]);
}

const struct jm_options *flags_of_command(void)
{
    return &options;
}

void flags_read_inherited(spank_t spank, struct jm_options *inherited)
{
    struct jm_error ignored;

    for (size_t i = 0; i < JM_COUNT(flags); i++) {
        const char *value = identity_variable(spank, flag_variables[i]);

        if (value)
            jm_options_set(inherited, (enum jm_option)i, value, &ignored);
    }
}

const struct jm_options *flags_of_step(spank_t spank)
{
    /* Under sbatch --export=NONE, Slurm 22.05 skips the callbacks. */
    if (options.level == JM_LEVEL_UNSET)
        flags_read_inherited(spank, &options);
    return &options;
}

const struct jm_options *flags_of_allocation(spank_t spank)
{
    char *value = NULL;

    for (size_t i = 0; i < JM_COUNT(flags); i++)
        if (spank_option_getopt(spank, &flags[i], &value) == ESPANK_SUCCESS)
            on_flag((int)i, value, true);
    return &options;
}

void flags_forget_outer_job(void)
{
    /* Outside a job, the user has set them on purpose. */
    if (!getenv("SLURM_JOB_ID"))
        return;
    for (size_t i = 0; i < JM_COUNT(flags); i++) {
        unsetenv(flag_variables[i]);
        /* slurmstepd reads the same name without its prefix. */
        unsetenv(flag_variables[i] + strlen(JOB_VARIABLE_PREFIX));
    }
}
