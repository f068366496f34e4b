#include "spank/messenger/slurm_api.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* From 26.05 on, slurm_load_job() takes a plain job id only with this. */
#define SLURM_BACKWARD_COMPAT
#include <slurm/slurm.h>

#include "jm/config.h"

/* libslurm exports these for its own plugins, but no installed header declares
 * them. Slurm's PMI2 and PMIx plugins rest on the first. configure checks that
 * they are there.
 */
extern int slurm_forward_data(char **nodelist, char *address, uint32_t len,
                              const char *data);
extern int slurm_conf_get_addr(const char *node_name, slurm_addr_t *address,
                               uint16_t flags);
extern char *slurm_xstrdup(const char *text);
extern void slurm_xfree(void **pointer);
extern slurm_conf_t *slurm_conf_lock(void);
extern void slurm_conf_unlock(void);

/* The backfill scheduler gives this limit to a job that has none. */
#define YEAR_MINUTES (365 * 24 * 60)
#define GPU_GRES "gpu:"

static char mailboxes[PATH_MAX];
static unsigned srun_ports[2];

void slurm_api_init(void)
{
    static struct jm_config config;
    struct jm_config_problems ignored;
    const slurm_conf_t *conf;

    slurm_init(NULL);
    conf = slurm_conf_lock();
    if (conf->slurmd_user_id != 0)
        jm_config_load(&config, jm_site_config_path(), "%n", &ignored);
    mailbox_directory(conf->slurmd_user_id, "%n", config.spool, mailboxes);
    for (size_t i = 0; conf->srun_port_range && i < JM_COUNT(srun_ports); i++)
        srun_ports[i] = conf->srun_port_range[i];
    slurm_conf_unlock();
}

static uint32_t id_of(const slurm_job_info_t *info)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
    return info->step_id.job_id;
#else
    return info->job_id;
#endif
}

static const char *state_name(uint32_t state)
{
    static const char *const names[] = {
        [JOB_PENDING] = "PENDING",     [JOB_RUNNING] = "RUNNING",
        [JOB_SUSPENDED] = "SUSPENDED", [JOB_COMPLETE] = "COMPLETED",
        [JOB_CANCELLED] = "CANCELLED", [JOB_FAILED] = "FAILED",
        [JOB_TIMEOUT] = "TIMEOUT",     [JOB_NODE_FAIL] = "NODE_FAIL",
        [JOB_PREEMPTED] = "PREEMPTED", [JOB_BOOT_FAIL] = "BOOT_FAIL",
        [JOB_DEADLINE] = "DEADLINE",   [JOB_OOM] = "OUT_OF_MEMORY",
    };

    return state < JM_COUNT(names) && names[state] ? names[state] : "UNKNOWN";
}

/* The TRES have the GPUs only if the site accounts for them, and the nodes' own
 * lines are gone once the job ends. The total, such as "gpu:a100:2,mps:10",
 * stays.
 */
static uint32_t count_gpus(const slurm_job_info_t *info)
{
    uint32_t count = 0;

    for (const char *item = info->gres_total; item && *item;) {
        size_t length = strcspn(item, ",");

        if (strncmp(item, GPU_GRES, strlen(GPU_GRES)) == 0) {
            const char *colon = memrchr(item, ':', length);

            count += (uint32_t)strtoul(colon + 1, NULL, 10);
        }
        item += length + (item[length] == ',');
    }
    return count;
}

/* The components of a heterogeneous job have requests of their own, which one
 * line of advice cannot replace.
 */
static void describe_request(const slurm_job_info_t *info,
                             struct job_request *request)
{
    uint64_t memory_mib = info->pn_min_memory & ~MEM_PER_CPU;

    if (info->time_limit < YEAR_MINUTES)
        request->time_limit_s = 60.0 * info->time_limit;
    if (info->het_job_id || info->num_nodes == 0)
        return;
    request->cpus = info->num_cpus;
    request->gpus = count_gpus(info);
    request->whole_nodes = info->shared == JOB_SHARED_NONE;
    if (info->pn_min_memory & MEM_PER_CPU)
        memory_mib *= (info->num_cpus + info->num_nodes - 1) / info->num_nodes;
    if (memory_mib < NO_VAL)
        request->memory_mib = (uint32_t)memory_mib;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

#define COPY_TEXT(to, from) snprintf(to, sizeof(to), "%s", or_empty(from))

/* suspend_time is when the job was last suspended or resumed, and pre_sus_time
 * how long it had run by then. A job that is cancelled while it is suspended
 * gets that time as its end.
 */
static void describe_times(const slurm_job_info_t *info,
                           struct job_holdings *holdings)
{
    uint32_t state = info->job_state & JOB_STATE_BASE;
    bool is_suspended =
        state == JOB_SUSPENDED
        || (state != JOB_RUNNING && info->end_time == info->suspend_time);
    time_t end =
        state == JOB_RUNNING || is_suspended ? time(NULL) : info->end_time;
    double span_s = difftime(end, info->start_time);

    holdings->run_s = span_s;
    if (info->suspend_time)
        holdings->run_s =
            (double)info->pre_sus_time
            + (is_suspended ? 0 : difftime(end, info->suspend_time));
    holdings->suspended_s = span_s - holdings->run_s;
    holdings->resize_time_s = (double)info->resize_time;
}

static void add_holdings(const slurm_job_info_t *info,
                         struct job_holdings *holdings)
{
    holdings->cpus += info->num_cpus;
    holdings->gpus += count_gpus(info);
}

static void describe(const slurm_job_info_t *info, struct slurm_job *job)
{
    struct job_status *status = &job->status;
    bool in_array = info->array_task_id != NO_VAL;

    snprintf(status->state, sizeof(status->state), "%s",
             state_name(info->job_state & JOB_STATE_BASE));
    status->is_completing = info->job_state & JOB_COMPLETING;
    status->restart_count = info->restart_cnt;
    status->submit_time_s = (double)info->submit_time;
    status->array_job_id = in_array ? info->array_job_id : JM_UNKNOWN;
    status->array_task_id = in_array ? info->array_task_id : JM_UNKNOWN;
    snprintf(status->name, sizeof(status->name), "%s",
             info->name ? info->name : "");
    snprintf(status->work_dir, sizeof(status->work_dir), "%s",
             info->work_dir ? info->work_dir : "");
    describe_request(info, &status->request);
    COPY_TEXT(status->cluster, info->cluster);
    COPY_TEXT(status->user, info->user_name);
    COPY_TEXT(status->account, info->account);
    COPY_TEXT(status->partition, info->partition);
    COPY_TEXT(status->holdings.qos, info->qos);
    /* A star marks the user's default key. */
    COPY_TEXT(status->holdings.wckey,
              info->wckey ? info->wckey + strspn(info->wckey, "*") : NULL);
    describe_times(info, &status->holdings);
    job->report_id = info->het_job_id ? info->het_job_id : id_of(info);
    job->uid = info->user_id;
}

int slurm_api_load_job(uint32_t job_id, struct slurm_job *job,
                       struct jm_error *error)
{
    job_info_msg_t *answer = NULL;
    int found = 0;

    *job = (struct slurm_job){0};
    if (slurm_load_job(&answer, job_id, SHOW_ALL | SHOW_DETAIL)
        != SLURM_SUCCESS)
        return errno == ESLURM_INVALID_JOB_ID
                   ? 0
                   : jm_fail(error, "cannot ask Slurm about job %u: %s", job_id,
                             slurm_strerror(errno));
    /* The id of an array or a heterogeneous job lists all of its jobs. */
    for (uint32_t i = 0; i < answer->record_count; i++) {
        const slurm_job_info_t *info = &answer->job_array[i];

        if (id_of(info) == job_id) {
            describe(info, job);
            found = 1;
        }
        if (id_of(info) == job_id || info->het_job_id == job_id)
            add_holdings(info, &job->status.holdings);
        if ((id_of(info) == job_id || info->het_job_id == job_id)
            && info->nodes)
            node_set_add_hostlist(&job->nodes, id_of(info), info->nodes);
    }
    slurm_free_job_info_msg(answer);
    return found;
}

void slurm_api_check_whole_nodes(struct slurm_job *job)
{
    struct job_request *request = &job->status.request;
    size_t node_count = node_set_count(&job->nodes);
    node_info_msg_t *answer = NULL;
    struct node_id first;

    if (request->whole_nodes || request->cpus == 0 || node_count == 0)
        return;
    first = *node_set_at(&job->nodes, 0);
    if (slurm_load_node_single(&answer, first.name, SHOW_ALL) != SLURM_SUCCESS)
        return;
    if (answer->record_count > 0)
        request->whole_nodes =
            request->cpus >= node_count * answer->node_array->cpus;
    slurm_free_node_info_msg(answer);
}

uint32_t slurm_api_find_element(uint32_t array_id, uint32_t task_id)
{
    job_info_msg_t *answer = NULL;
    uint32_t job_id = 0;

    if (slurm_load_job(&answer, array_id, SHOW_ALL) != SLURM_SUCCESS)
        return 0;
    for (uint32_t i = 0; i < answer->record_count; i++) {
        const slurm_job_info_t *info = &answer->job_array[i];

        if (info->array_job_id == array_id && info->array_task_id == task_id)
            job_id = id_of(info);
    }
    slurm_free_job_info_msg(answer);
    return job_id;
}

/* Sends to nodes of one component. Slurm passes the message along its own tree.
 * Returns 0, or Slurm's code for one of the failures.
 */
static int forward(const struct node_set *nodes, uint32_t restart_count,
                   struct byte_span message, struct node_set *reached)
{
    char *list; /* Slurm may replace it, with its own allocator */
    uint32_t job_id = node_set_at(nodes, 0)->job_id;
    char address[PATH_MAX], name[NAME_MAX + 1];
    struct node_set failed = {0};
    struct records text = {0};
    int code;

    node_set_format(nodes, &text);
    if (text.failed)
        return ENOMEM;
    list = slurm_xstrdup(strchr((char *)text.data, ':') + 1);
    records_release(&text);
    snprintf(address, sizeof(address), "%s/%s", mailboxes,
             mailbox_name(job_id, restart_count, name));
    code = slurm_forward_data(&list, address, (uint32_t)message.size,
                              message.data);
    if (code != SLURM_SUCCESS)
        node_set_add_hostlist(&failed, job_id, list);
    for (size_t i = 0; i < node_set_count(nodes); i++)
        if (node_set_find(&failed, node_set_at(nodes, i)) < 0)
            node_set_add(reached, node_set_at(nodes, i));
    node_set_release(&failed);
    slurm_xfree((void **)&list);
    return code;
}

/* The end of the run of nodes that belong to the same component as `first`. */
static size_t end_of_component(const struct node_set *nodes, size_t first)
{
    size_t end = first + 1;

    while (end < node_set_count(nodes)
           && node_set_at(nodes, end)->job_id
                  == node_set_at(nodes, first)->job_id)
        end++;
    return end;
}

static int send_in_turn(const struct node_set *nodes, bool to_all,
                        uint32_t restart_count, struct byte_span message,
                        struct node_set *reached, struct jm_error *error)
{
    int cause = ENOENT;

    jm_fail(error, "no node has a collector for the job");
    for (size_t first = 0, end; first < node_set_count(nodes); first = end) {
        struct node_set some = {0};
        int code;

        end = to_all ? end_of_component(nodes, first) : first + 1;
        code = node_set_add_range(&some, nodes, first, end) < 0
                   ? ENOMEM
                   : forward(&some, restart_count, message, reached);
        node_set_release(&some);
        if (code == SLURM_SUCCESS && !to_all)
            break;
        /* A collector that was killed leaves its socket behind. */
        if (code != SLURM_SUCCESS && code != ENOENT && code != ECONNREFUSED) {
            jm_fail(error, "cannot send through Slurm to %s: %s",
                    node_set_at(nodes, first)->name, slurm_strerror(code));
            cause = EIO;
        }
    }
    errno = cause;
    return node_set_count(reached) > 0 ? 0 : -1;
}

int slurm_api_send_to_first(const struct node_set *nodes,
                            uint32_t restart_count, struct byte_span message,
                            struct node_set *reached, struct jm_error *error)
{
    return send_in_turn(nodes, false, restart_count, message, reached, error);
}

int slurm_api_send_to_all(const struct node_set *nodes, uint32_t restart_count,
                          struct byte_span message, struct node_set *reached,
                          struct jm_error *error)
{
    return send_in_turn(nodes, true, restart_count, message, reached, error);
}

int slurm_api_node_address(const char *name, struct sockaddr_storage *address)
{
    return slurm_conf_get_addr(name, address, 0) == SLURM_SUCCESS ? 0 : -1;
}

void slurm_api_port_range(unsigned *first, unsigned *last)
{
    *first = srun_ports[0];
    *last = srun_ports[1];
}
