#include "spank/collector/publish/destination.h"

#include <string.h>
#include <sys/stat.h>

struct names {
    char report[NAME_MAX + 1];
    char parts[NAME_MAX + 1];
};

static void default_names(const struct publication_task *task,
                          struct names *names)
{
    const struct publication *publication = task->publication;
    char step[16] = "";
    char stem[JOB_STEM_BYTES_MAX];

    job_file_stem(task->job, stem);
    if (publication->kind == PUBLISH_OWN_REPORT)
        snprintf(step, sizeof(step), ".%d", publication->step.id);
    snprintf(names->report, sizeof(names->report), "%s" JM_REPORT_SUFFIX, stem);
    snprintf(names->parts, sizeof(names->parts), "%s%s" JM_PARTS_SUFFIX, stem,
             step);
}

static int expand(const struct job *job, const char *pattern,
                  char path[PATH_MAX])
{
    const struct jm_job *facts = &job->facts;
    char id[16];
    char array_id[16];
    char array_index[16];
    const struct jm_placeholder placeholders[] = {
        {'j', id},       {'x', facts->name}, {'u', job->user},
        {'A', array_id}, {'a', array_index}, {0, NULL},
    };
    bool in_array = facts->array_job_id != JM_UNKNOWN;
    struct jm_error error;

    snprintf(id, sizeof(id), "%u", job_report_id(job));
    snprintf(array_id, sizeof(array_id), "%u",
             in_array ? facts->array_job_id : job_report_id(job));
    /* Outside an array, Slurm too writes its "no value". */
    snprintf(array_index, sizeof(array_index), "%u",
             in_array ? facts->array_task_id : JM_UNKNOWN - 1);
    return jm_expand_pattern(pattern, placeholders, path, PATH_MAX, &error);
}

static void name_file(const struct job *job, const char *name,
                      struct names *names)
{
    const char *extension = strrchr(name, '.');
    char attempt[16];

    if (!extension)
        extension = strchr(name, '\0');
    job_attempt_suffix(job, attempt);
    snprintf(names->report, sizeof(names->report), "%.*s%s%s",
             (int)(extension - name), name, attempt, extension);
}

/* Resolves the output pattern into a directory and, if it names one, a file. */
static int split_output(const struct publication_task *task,
                        char directory[PATH_MAX], struct names *names)
{
    const struct publication *publication = task->publication;
    bool own = publication->kind == PUBLISH_OWN_REPORT;
    const char *base =
        own ? publication->step.work_dir : task->job->facts.work_dir;
    char output[PATH_MAX];
    struct stat existing;
    char *slash;

    if (expand(task->job, own ? publication->output : task->job->output, output)
            < 0
        || !*output || (*output != '/' && *base != '/')
        || snprintf(directory, PATH_MAX, "%s%s%s", *output == '/' ? "" : base,
                    *output == '/' ? "" : "/", output)
               >= PATH_MAX)
        return -1;
    if (stat(directory, &existing) == 0 && S_ISDIR(existing.st_mode))
        return 0;
    slash = strrchr(directory, '/');
    if (slash[1])
        name_file(task->job, slash + 1, names);
    slash[slash == directory] = '\0';
    return 0;
}

static void add_place(struct destination *destination, const char *directory,
                      const struct names *names, bool is_refuge)
{
    struct place *place = &destination->places[destination->count];
    size_t length = strlen(directory);

    while (length > 0 && directory[length - 1] == '/')
        length--;
    if (*directory != '/' || length + 1 + NAME_MAX >= PATH_MAX)
        return;
    *place = (struct place){.is_refuge = is_refuge};
    snprintf(place->directory, PATH_MAX, "%.*s", (int)length + !length,
             directory);
    snprintf(place->report, PATH_MAX, "%.*s/%s", (int)length, directory,
             names->report);
    snprintf(place->parts, PATH_MAX, "%.*s/%s", (int)length, directory,
             names->parts);
    for (size_t i = 0; i < destination->count; i++)
        if (strcmp(destination->places[i].report, place->report) == 0)
            return;
    destination->count++;
}

void destination_find(struct destination *destination,
                      const struct publication_task *task)
{
    struct names fallback;
    struct names asked;
    char directory[PATH_MAX];

    destination->count = 0;
    default_names(task, &fallback);
    asked = fallback;
    if (split_output(task, directory, &asked) == 0)
        add_place(destination, directory, &asked, false);
    /* The user's name could be that of another file in these. */
    add_place(destination, task->job->facts.work_dir, &fallback, false);
    add_place(destination, task->job->home, &fallback, false);
    add_place(destination, task->refuge, &fallback, true);
}

int destination_make_directories(const struct place *place)
{
    char path[PATH_MAX];

    if (mkdir(place->parts, 0700) == 0 || errno == EEXIST)
        return 0;
    if (errno != ENOENT)
        return -1;
    snprintf(path, sizeof(path), "%s", place->parts);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, 0777) < 0 && errno != EEXIST)
            return -1;
        *slash = '/';
    }
    return mkdir(path, 0700) < 0 && errno != EEXIST ? -1 : 0;
}
