#include "spank/collector/output/destination.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "spank/system/mounts.h"

/* Empty if it is unknown. `user` is empty for the job's. */
static const char *find_home(const struct job *job, const char *user)
{
    const struct passwd *account =
        *user ? getpwnam(user) : getpwuid(job->facts.uid);

    if (account)
        return account->pw_dir;
    return *user ? "" : job->facts.home;
}

static int expand(const struct job *job, const char *pattern,
                  char path[PATH_MAX], struct jm_error *error)
{
    const struct jm_job *facts = &job->facts;
    char id[16];
    char array_id[16];
    char array_index[16];
    const struct jm_placeholder placeholders[] = {
        {'j', id},       {'x', facts->name}, {'u', facts->user},
        {'A', array_id}, {'a', array_index}, {0, NULL},
    };
    bool in_array = facts->array_job_id != JM_UNKNOWN;

    snprintf(id, sizeof(id), "%u", job_report_id(job));
    snprintf(array_id, sizeof(array_id), "%u",
             in_array ? facts->array_job_id : job_report_id(job));
    /* Outside an array, Slurm too writes its "no value". */
    snprintf(array_index, sizeof(array_index), "%u",
             in_array ? facts->array_task_id : JM_UNKNOWN - 1);
    return jm_expand_pattern(pattern, placeholders, path, PATH_MAX, error);
}

/* A shell leaves the tilde in --joulemark-output=~/x alone, and so does
 * #SBATCH. Returns the directory that the pattern is relative to, and moves
 * `pattern` past the tilde.
 */
static const char *find_base(const struct destination *destination,
                             const char **pattern)
{
    size_t length = strcspn(*pattern, "/");
    char user[LOGIN_NAME_MAX];
    const char *home = "";

    if (**pattern == '~') {
        snprintf(user, sizeof(user), "%.*s", (int)length - 1, *pattern + 1);
        home = find_home(destination->job, user);
    }
    if (*home) {
        *pattern += length + strspn(*pattern + length, "/");
        return home;
    }
    if (**pattern == '/')
        return "";
    return *destination->step_output ? destination->step_directory
                                     : destination->job->facts.work_dir;
}

/* A later attempt of a requeued job must not replace an earlier one's report.
 */
static void name_file(const struct job *job, const char *typed,
                      char name[NAME_MAX + 1])
{
    const char *extension = strrchr(typed, '.');
    char attempt[16];

    if (!extension)
        extension = strchr(typed, '\0');
    snprintf(name, NAME_MAX + 1, "%.*s%s%s", (int)(extension - typed), typed,
             job_attempt_suffix(job, attempt), extension);
}

/* Sets the directory, and also `name` if the flag names a file. */
static int resolve_output(const struct destination *destination,
                          const char *pattern, struct place *place,
                          char name[NAME_MAX + 1], struct jm_error *error)
{
    const char *base = find_base(destination, &pattern);
    char *path = place->directory;
    char output[PATH_MAX];
    struct stat existing;
    char *slash;

    if (expand(destination->job, pattern, output, error) < 0)
        return -1;
    if (*output != '/' && *base != '/')
        return jm_fail(error, "the directory of %s is unknown", output);
    if (snprintf(path, PATH_MAX, "%s%s%s", base, *base ? "/" : "", output)
        >= PATH_MAX)
        return jm_fail(error, "the path %.60s... is too long", path);
    place->given_length = strlen(base);
    if (stat(path, &existing) == 0 && S_ISDIR(existing.st_mode))
        return 0;
    slash = strrchr(path, '/');
    if (slash[1])
        name_file(destination->job, slash + 1, name);
    slash[slash == path] = '\0';
    return 0;
}

static int finish_place(const struct job *job, const char *name,
                        const char *parts_name, struct place *place,
                        struct jm_error *error)
{
    char *directory = place->directory;
    size_t length = strlen(directory);
    char real[PATH_MAX];

    while (length > 0 && directory[length - 1] == '/')
        length--;
    directory[length + !length] = '\0';
    if (length + 1 + NAME_MAX >= PATH_MAX)
        return jm_fail(error, "the path %.60s... is too long", directory);
    snprintf(place->report, PATH_MAX, "%.*s/%s", (int)length, directory, name);
    snprintf(place->parts, PATH_MAX, "%.*s/%s", (int)length, directory,
             parts_name);
    /* The collector sees the node's own directory of that name, where nobody
     * would look for the report, or remove it.
     */
    if (mounts_list_covers(job->private_dirs, directory)
        || (*job->private_dirs && realpath(directory, real)
            && mounts_list_covers(job->private_dirs, real)))
        return jm_fail(error,
                       "%s is private to the job, and is removed with it",
                       directory);
    return 1;
}

int destination_find(const struct destination *destination,
                     enum place_kind kind, struct place *place,
                     struct jm_error *error)
{
    const struct job *job = destination->job;
    bool is_steps = *destination->step_output;
    const char *pattern = is_steps ? destination->step_output : job->output;
    char name[NAME_MAX + 1], parts_name[NAME_MAX + 1];
    char stem[JOB_STEM_BYTES_MAX];

    job_file_stem(job, stem);
    snprintf(name, sizeof(name), "%s" JM_REPORT_SUFFIX, stem);
    snprintf(parts_name, sizeof(parts_name), "%s%s" JM_PARTS_SUFFIX, stem,
             is_steps ? ".step" : "");
    if (kind == PLACE_OUTPUT) {
        if (!*pattern)
            return 0;
        if (resolve_output(destination, pattern, place, name, error) < 0)
            return -1;
    } else {
        /* The name that the user chose could be another file's in these. */
        const char *directory = kind == PLACE_WORK_DIR ? job->facts.work_dir
                                : kind == PLACE_HOME   ? find_home(job, "")
                                                       : destination->fallback;

        if (*directory != '/')
            return 0;
        snprintf(place->directory, PATH_MAX, "%s", directory);
        place->given_length = PATH_MAX;
    }
    return finish_place(job, name, parts_name, place, error);
}

int destination_prepare(const struct place *place, struct jm_error *error)
{
    size_t length = strlen(place->directory);
    char path[PATH_MAX];
    struct stat status;

    if (stat(place->directory, &status) == 0)
        return 0;
    memcpy(path, place->directory, length + 1);
    for (size_t end = place->given_length + 1; end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        path[end] = '\0';
        if (mkdir(path, 0777) < 0 && errno != EEXIST)
            break;
        if (end == length)
            return 0;
        path[end] = '/';
    }
    return jm_fail(error, "cannot write in %s: %s", place->directory,
                   strerror(errno));
}
