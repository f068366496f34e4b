#include "agg/merge/inputs.h"

#include <dirent.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "agg/merge/part.h"

/* What tells jobs apart. Text is "" where a part does not say. */
struct identity {
    const char *path;
    const char *node;
    const char *job_id;
    const char *restart_count;
    const char *cluster;
    const char *component_id;
};

struct chooser {
    struct job_tables *job;
    struct array *inputs;
    struct identity first;
    struct stat output; /* zeroed if there is none yet */
    struct jm_error *error;
};

static void take_identity(struct job_tables *job, struct part_record *record,
                          struct identity *identity)
{
    const char *key, *value;

    while (part_take_attribute(record, &key, &value)) {
        if (strcmp(key, JM_KEY_NODE) == 0)
            identity->node = job_text(job, value);
        else if (strcmp(key, JM_KEY_JOB_ID) == 0)
            identity->job_id = job_text(job, value);
        else if (strcmp(key, JM_KEY_RESTART_COUNT) == 0)
            identity->restart_count = job_text(job, value);
        else if (strcmp(key, JM_KEY_CLUSTER) == 0)
            identity->cluster = job_text(job, value);
        else if (strcmp(key, JM_KEY_COMPONENT_ID) == 0)
            identity->component_id = job_text(job, value);
        /* Every node's charge depends on this, but only one part has it. */
        else if (strcmp(key, JM_KEY_SUSPENDED) == 0)
            job_set_attribute(job, key, value);
    }
}

/* Reads no further than it must, which is rarely past the first scope. */
static void identify(struct job_tables *job, struct part *part,
                     struct identity *identity)
{
    struct part_record record;
    bool in_job = false;

    while (part_next(part, &record)) {
        if (part_opens_scope(record.type))
            in_job = record.type == JM_RECORD_JOB;
        if (!in_job && *identity->node && *identity->job_id)
            break;
        if (in_job && record.type == JM_RECORD_ATTRIBUTES)
            take_identity(job, &record, identity);
    }
    job->out_of_memory |= part->out_of_memory;
}

static bool contradicts(const char **known, const char *stated)
{
    if (!**known)
        *known = stated;
    return *stated && strcmp(*known, stated) != 0;
}

static int check_same_job(struct chooser *chooser,
                          const struct identity *identity)
{
    struct identity *first = &chooser->first;
    const char *difference;

    if (!first->path)
        *first = *identity;
    if (strcmp(first->job_id, identity->job_id) != 0)
        difference = "different jobs";
    else if (contradicts(&first->cluster, identity->cluster))
        difference = "different clusters";
    else if (contradicts(&first->restart_count, identity->restart_count))
        difference = "different attempts of a requeued job";
    else
        return 0;
    return jm_fail(chooser->error,
                   "%s and %s are parts of %s: merge them separately",
                   first->path, identity->path, difference);
}

static int skip(struct chooser *chooser, const char *path, const char *cause)
{
    struct jm_error what;

    jm_fail(&what, "was skipped: %s", cause);
    job_lose_part(chooser->job, JM_NONE, path, what.text);
    return 0;
}

static int add_part(struct chooser *chooser, const char *path)
{
    struct job_tables *job = chooser->job;
    struct identity identity = {job_text(job, path), "", "", "", "", ""};
    struct jm_error cause;
    struct stat status;
    struct part part;

    /* A part that has gone is no cause for an incomplete report: another merge
     * may just have made a whole one from it.
     */
    if (stat(path, &status) < 0)
        return jm_fail(chooser->error, "cannot read %s: %s", path,
                       strerror(errno));
    if (status.st_ino == chooser->output.st_ino
        && status.st_dev == chooser->output.st_dev)
        return jm_fail(chooser->error,
                       "%s is both a part and the output: name another output",
                       path);
    if (part_open(&part, path, &cause) < 0)
        return errno == ENOENT ? jm_fail(chooser->error, "cannot read %s: %s",
                                         path, cause.text)
                               : skip(chooser, path, cause.text);
    identify(job, &part, &identity);
    part_close(&part);
    if (!*identity.node)
        return skip(chooser, path, "it is damaged before it names its node");
    job_append(
        job, chooser->inputs,
        &(struct input){identity.path, identity.node, identity.component_id},
        sizeof(struct input), 1);
    return check_same_job(chooser, &identity);
}

static int is_part_name(const struct dirent *entry)
{
    const char *suffix = strrchr(entry->d_name, '.');

    return entry->d_name[0] != '.' && suffix
           && strcmp(suffix, JM_PART_SUFFIX) == 0;
}

static int add_input(struct chooser *chooser, const char *path)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_part_name, versionsort);
    int status = 0;

    if (count < 0 && errno == ENOTDIR)
        return add_part(chooser, path);
    if (count < 0)
        return jm_fail(chooser->error, "cannot read %s: %s", path,
                       strerror(errno));
    for (int i = 0; i < count; i++) {
        char part_path[PATH_MAX + NAME_MAX + 1];

        snprintf(part_path, sizeof(part_path), "%s%s%s", path,
                 path[strlen(path) - 1] == '/' ? "" : "/", entries[i]->d_name);
        if (status == 0)
            status = add_part(chooser, part_path);
        free(entries[i]);
    }
    free(entries);
    return status;
}

/* How far a part gets. File times would change with every copy. */
struct reach {
    double time_s;
    off_t bytes;
};

static struct reach measure_reach(const char *path)
{
    struct reach reach = {0, 0};
    struct part_record record;
    struct jm_error cause;
    struct part part;

    if (part_open(&part, path, &cause) < 0)
        return reach;
    while (part_next(&part, &record)) {
        if (record.type == JM_RECORD_SAMPLER)
            reach.time_s = fmax(reach.time_s,
                                ((struct jm_sampler *)record.rows)->end_time_s);
        else if (record.type == JM_RECORD_STEP)
            reach.time_s =
                fmax(reach.time_s, ((struct jm_step *)record.rows)->end_time_s);
    }
    reach.bytes = part.offset;
    part_close(&part);
    return reach;
}

static bool is_more_recent(const char *path, const char *other_path)
{
    struct reach a = measure_reach(path), b = measure_reach(other_path);

    return a.time_s != b.time_s ? a.time_s > b.time_s : a.bytes > b.bytes;
}

/* Two components of a heterogeneous job can share a node. */
static int compare_writers(const struct input *a, const struct input *b)
{
    int order = strverscmp(a->node, b->node);

    return order ? order : strverscmp(a->component_id, b->component_id);
}

static int compare_inputs(const void *left, const void *right)
{
    const struct input *a = left, *b = right;
    int order = compare_writers(a, b);

    return order ? order : strcmp(a->path, b->path);
}

static void keep_one_per_node(struct array *inputs)
{
    struct input *all = inputs->items;
    size_t kept = 0;

    array_sort(inputs, sizeof(*all), compare_inputs);
    for (size_t i = 0; i < inputs->count; i++) {
        if (kept == 0 || compare_writers(&all[i], &all[kept - 1]) != 0)
            all[kept++] = all[i];
        else if (is_more_recent(all[i].path, all[kept - 1].path))
            all[kept - 1] = all[i];
    }
    inputs->count = kept;
}

int inputs_choose(struct job_tables *job, struct array *inputs,
                  struct jm_error *error)
{
    const struct merge_request *request = job->request;
    struct chooser chooser = {.job = job, .inputs = inputs, .error = error};

    if (stat(request->output, &chooser.output) < 0)
        chooser.output = (struct stat){0};
    for (size_t i = 0; i < request->input_count; i++)
        if (add_input(&chooser, request->inputs[i]) < 0)
            return -1;
    if (inputs->count == 0)
        return jm_fail(
            error,
            "found no usable part in %s: name a joulemark-JOBID" JM_PARTS_SUFFIX
            " directory or its " JM_PART_SUFFIX " files",
            request->input_count == 1 ? request->inputs[0] : "the inputs");
    keep_one_per_node(inputs);
    return 0;
}
