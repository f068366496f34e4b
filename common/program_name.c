#include "common/program_name.h"

#include <fnmatch.h>
#include <string.h>

#include "jm/error.h"

/* These lists are patterns for fnmatch(). */
static const char *const launchers[] = {
    "aprun",       "apptainer",    "env",        "hydra_*", "joulemark",
    "mpiexec*",    "mpirun*",      "nice",       "nohup",   "numactl",
    "orted",       "orterun",      "prte",       "prted",   "prterun",
    "singularity", "slurm_script", "slurmstepd", "srun",    "starter*",
    "stdbuf",      "taskset",      "time",       "timeout", "xargs",
};
static const char *const interpreters[] = {
    "R",           "Rscript", "bash", "csh",  "dash",   "java",
    "julia",       "ksh",     "node", "perl", "perl5*", "python",
    "python[23]*", "ruby",    "sh",   "tcsh", "zsh",
};
static const char *const scripts[] = {"*.py", "*.jl", "*.[Rr]", "*.jar",
                                      "*.pl", "*.rb", "*.js"};

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

static bool is_among(const char *path, const char *const *patterns,
                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], file_name(path), 0) == 0)
            return true;
    return false;
}

bool program_is_interpreter(const char *path)
{
    return is_among(path, interpreters, JM_COUNT(interpreters));
}

/* A file that is named like a script goes before the first operand, which may
 * be an option's value, or a module that runs the script: python -m mpi4py x.py
 */
static const char *find_script(const char *const *arguments, size_t count)
{
    const char *operand = NULL;

    for (size_t i = 0; i < count; i++) {
        const char *word = arguments[i];

        if (!operand && (strcmp(word, "-c") == 0 || strcmp(word, "-e") == 0))
            return NULL;
        if (strncmp(word, "--file=", strlen("--file=")) == 0)
            return word + strlen("--file=");
        if (*word == '-')
            continue;
        if (is_among(word, scripts, JM_COUNT(scripts)))
            return word;
        if (!operand)
            operand = word;
    }
    return operand;
}

const char *program_name(const char *path, const char *const *arguments,
                         size_t argument_count)
{
    if (program_is_interpreter(path))
        path = find_script(arguments, argument_count);
    if (!path || !*file_name(path)
        || is_among(path, launchers, JM_COUNT(launchers)))
        return NULL;
    return file_name(path);
}
