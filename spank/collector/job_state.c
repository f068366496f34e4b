#include "spank/collector/job_state.h"

#include <string.h>

static bool is(const char *text, const char *word)
{
    return strcmp(text, word) == 0;
}

/* A reason can go on, as in "RaisedSignal:9(Killed)". */
static bool begins_with(const char *text, const char *word)
{
    return strncmp(text, word, strlen(word)) == 0;
}

static bool was_requeued(const struct jm_queue_entry *entry,
                         uint32_t restart_count)
{
    return restart_count != JM_UNKNOWN && entry->restart_count > restart_count;
}

const char *job_state_of(const struct jm_queue_entry *entry,
                         uint32_t restart_count, enum job_state_moment moment)
{
    static const struct {
        const char *state;
        const char *reason; /* that gives it away while COMPLETING */
    } endings[] = {
        {"TIMEOUT", "TimeLimit"},      {"TIMEOUT", "InactiveLimit"},
        {"NODE_FAIL", "NodeDown"},     {"OUT_OF_MEMORY", "OutOfMemory"},
        {"FAILED", "NonZeroExitCode"}, {"FAILED", "JobLaunchFailure"},
        {"FAILED", "RaisedSignal"},    {"CANCELLED", NULL},
        {"PREEMPTED", NULL},           {"COMPLETED", NULL},
    };
    bool completing = is(entry->state, "COMPLETING");

    if (was_requeued(entry, restart_count))
        return "REQUEUED";
    for (size_t i = 0; i < JM_COUNT(endings); i++)
        if (is(entry->state, endings[i].state)
            || (completing && endings[i].reason
                && begins_with(entry->reason, endings[i].reason)))
            return endings[i].state;
    /* Only scancel ends a job early, or badly, and gives no reason. */
    if (completing && (moment == JOB_STATE_AT_STEP_END || entry->exited_badly))
        return "CANCELLED";
    return NULL;
}

bool job_state_ask(struct job *job, enum job_state_moment moment)
{
    struct jm_queue_entry entry;
    const char *state;

    if (job->without_slurm || jm_queue_look_up(job->facts.id, &entry) != 1)
        return false;
    /* A requeue makes it the time of the next attempt. */
    if (!was_requeued(&entry, job->facts.restart_count))
        job->submit_time_s = entry.submit_time_s;
    state = job_state_of(&entry, job->facts.restart_count, moment);
    if (!state || is(state, job->state))
        return false;
    snprintf(job->state, sizeof(job->state), "%s", state);
    return true;
}

void job_state_ask_for_facts(struct job *job)
{
    struct jm_queue_entry entry;

    if (job->without_slurm || jm_queue_look_up(job->facts.id, &entry) != 1)
        return;
    if (!*job->facts.work_dir) {
        job->facts.restart_count = entry.restart_count;
        memcpy(job->facts.work_dir, entry.work_dir, sizeof(entry.work_dir));
    }
    snprintf(job->facts.name, sizeof(job->facts.name), "%s", entry.name);
    if (entry.in_array) {
        job->facts.array_job_id = entry.array_job_id;
        job->facts.array_task_id = entry.array_task_id;
    }
}

bool job_state_is_over(const struct job *job)
{
    struct jm_queue_entry entry;
    int found = jm_queue_look_up(job->facts.id, &entry);

    if (found != 1)
        return found == 0;
    /* While it is COMPLETING, its epilog may still come. */
    return !is(entry.state, "COMPLETING")
           && job_state_of(&entry, job->facts.restart_count,
                           JOB_STATE_AT_JOB_END);
}
