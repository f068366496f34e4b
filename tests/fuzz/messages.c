/* What a job can put into the collector's messages. No job reaches that channel
 * itself, and the ranks' socket is never read.
 */
#include <assert.h>
#include <string.h>

#include "jm/session.h"
#include "spank/collector/output/destination.h"
#include "spank/collector/spool/job.h"
#include "spank/system/cgroup.h"
#include "tests/fuzz/fuzz.h"

#define TAKE_TEXT(input, field) fuzz_take_text(input, field, sizeof(field))
#define TAKE(input, field) fuzz_take(input, &(field), sizeof(field))

static void take_open(struct fuzz_input *input, struct jm_session *session)
{
    static char words[2][2 * JM_COMMAND_BYTES_MAX];
    struct jm_job *job = &session->open.job;
    uint8_t choice;

    TAKE(input, choice);
    jm_session_init(session, choice & 1 ? JM_ROLE_STEP : JM_ROLE_PROLOG);
    session->open.step.ending =
        choice & 2 ? JM_ENDING_REPORT : JM_ENDING_OWN_REPORT;
    job->id = 7;
    job->uid = job->gid = 0;
    strcpy(job->node, "n1");
    TAKE_TEXT(input, job->name);
    TAKE_TEXT(input, session->open.options.output);
    TAKE_TEXT(input, job->work_dir);
    TAKE_TEXT(input, job->account);
    TAKE_TEXT(input, job->node_list);
    TAKE_TEXT(input, words[0]);
    TAKE_TEXT(input, words[1]);
    jm_session_set_command(session, 2, (char *[]){words[0], words[1]});
    assert(memchr(session->open.step.command, 0, JM_COMMAND_BYTES_MAX));
    TAKE(input, job->restart_count);
    TAKE(input, job->first_component_id);
    TAKE(input, job->array_job_id);
    TAKE(input, job->array_task_id);
    TAKE(input, job->node_count);
    TAKE_TEXT(input, job->component_nodes);
}

/* This only looks at the places, and makes none. */
static void find_places(const struct job *job, const struct jm_open *open)
{
    const struct destination destination = {
        .job = job,
        .step_output = open->step.ending == JM_ENDING_OWN_REPORT
                           ? open->options.output
                           : "",
        .step_directory = open->job.work_dir,
        .fallback = "",
    };
    struct node_set nodes = {0};
    struct jm_error error;
    struct place place;

    for (enum place_kind kind = 0; kind < PLACE_KINDS; kind++)
        if (destination_find(&destination, kind, &place, &error) > 0)
            assert(*place.report == '/');
    assert(job_list_nodes(job, &nodes) < node_set_count(&nodes));
    node_set_release(&nodes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct machine machine = {.threads_per_core = 1};
    static const struct jm_config config;
    static struct jm_session session;
    static struct job job;
    struct fuzz_input input = {data, size};
    struct records records = {0};
    struct cgroup cgroup;
    char cgroups[4096];

    take_open(&input, &session);
    job_init(&job, &session.open);
    job_learn_from_client(&job, &session.open, &config);
    take_open(&input, &session);
    job_learn_from_client(&job, &session.open, &config);
    find_places(&job, &session.open);
    job_add_records(&job, &machine, "/", &records);
    fuzz_check_records(&records);
    TAKE_TEXT(&input, cgroups);
    if (cgroup_parse(&cgroup, cgroups, "cpuacct") == 0)
        cgroup_ascend_to_job(&cgroup);
    return 0;
}
