#include "agg/merge/merge.h"

#include <string.h>
#include <sys/stat.h>

#include "agg/merge/inputs.h"
#include "agg/merge/node.h"
#include "agg/merge/worlds.h"
#include "common/temp_file.h"

static enum merge_result fail_write(const char *output, struct jm_error *error)
{
    bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;

    jm_fail(error, "cannot write %s: %s; %s", output, strerror(errno),
            full ? "make room, or choose another directory"
                 : "choose another output");
    return MERGE_CANNOT_WRITE;
}

static int merge_nodes(struct job_tables *job, const struct array *inputs,
                       struct jm_error *error)
{
    const struct input *all = inputs->items;

    for (size_t i = 0; i < inputs->count; i++)
        worlds_first_pass(job, all[i].path);
    for (size_t i = 0; i < inputs->count && !job->out_of_memory
                       && !writer_failed(job->writer);
         i++)
        if (node_merge(job, &all[i], error) < 0)
            return -1;
    worlds_note_unseen(job);
    job_finish(job);
    if (job->out_of_memory)
        return jm_fail(
            error, "cannot make %s: out of memory; merge where there is more",
            job->request->output);
    return 0;
}

static enum merge_result write_report(struct job_tables *job,
                                      const struct array *inputs,
                                      const char *path, struct jm_error *error)
{
    int status;

    job->writer = writer_open(path);
    if (!job->writer)
        return fail_write(job->request->output, error);
    status = merge_nodes(job, inputs, error);
    if (writer_close(job->writer) < 0 && status == 0)
        return fail_write(job->request->output, error);
    return status == 0 ? MERGE_DONE : MERGE_FAILED;
}

static bool has_node(const struct job_tables *job, const char *name)
{
    const struct report_node *nodes = job->nodes.items;

    for (size_t i = 0; i < job->nodes.count; i++)
        if (strcmp(nodes[i].name, name) == 0)
            return true;
    return false;
}

/* Slurm gives an id out again, but only after the earlier job has ended. */
static bool is_same_run(const struct report_job *old,
                        const struct report_job *new)
{
    return old->job_id == new->job_id && old->uid == new->uid
           && old->restart_count == new->restart_count
           && old->end_time_s >= new->start_time_s;
}

static enum merge_result compare_nodes(const struct job_tables *job,
                                       struct report *old,
                                       struct jm_error *error)
{
    const struct report_node *nodes = report_rows(old, REPORT_NODES, error);
    size_t count = nodes ? report_count(old, REPORT_NODES) : 0;
    size_t common = 0;

    for (size_t i = 0; i < count; i++)
        common += has_node(job, nodes[i].name);
    if (common == count)
        return MERGE_DONE;
    jm_fail(error,
            "%s is not replaced, because it has other nodes of the job; choose "
            "another output",
            job->request->output);
    return common >= job->nodes.count ? MERGE_SUPERSEDED : MERGE_CANNOT_WRITE;
}

/* A node that missed its release merges again, with backups of the others. */
static enum merge_result compare_runs(const struct job_tables *job,
                                      struct report *old,
                                      struct jm_error *error)
{
    const struct report_job *row = report_job(old);

    if (!row->complete || job->row.complete
        || row->end_time_s < job->row.end_time_s
        || report_count(old, REPORT_NODES) < job->nodes.count)
        return compare_nodes(job, old, error);
    jm_fail(error,
            "%s is not replaced, because it is complete and these parts are "
            "not; choose another output",
            job->request->output);
    return MERGE_SUPERSEDED;
}

/* MERGE_DONE if what is at the output may give way to the new report. */
static enum merge_result check_output(const struct job_tables *job,
                                      struct jm_error *error)
{
    const char *output = job->request->output;
    enum merge_result result = MERGE_DONE;
    struct stat status;
    struct report *old;

    if (stat(output, &status) < 0 || status.st_size == 0)
        return MERGE_DONE;
    old = report_open(output, error);
    if (!old) {
        jm_fail(error,
                "%s is not replaced, because it is not a report; remove it, or "
                "choose another output",
                output);
        return MERGE_CANNOT_WRITE;
    }
    if (job->request->keeps_nodes && is_same_run(report_job(old), &job->row))
        result = compare_runs(job, old, error);
    report_close(old);
    return result;
}

static enum merge_result publish(struct job_tables *job,
                                 const struct array *inputs,
                                 struct jm_error *error)
{
    const char *output = job->request->output;
    enum merge_result result;
    struct temp_file temp;

    if (temp_file_create(&temp, output) < 0)
        return fail_write(output, error);
    result = write_report(job, inputs, temp.path, error);
    if (result == MERGE_DONE)
        result = check_output(job, error);
    if (result != MERGE_DONE)
        temp_file_discard(&temp);
    else if (temp_file_commit(&temp, output) < 0)
        result = fail_write(output, error);
    return result;
}

enum merge_result merge_parts(const struct merge_request *request,
                              struct jm_error *error)
{
    enum merge_result result = MERGE_FAILED;
    struct array inputs = {0};
    struct job_tables job;

    job_init(&job, request);
    if (inputs_choose(&job, &inputs, error) == 0)
        result = publish(&job, &inputs, error);
    array_release(&inputs);
    job_release(&job);
    return result;
}
