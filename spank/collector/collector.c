#include "spank/collector/collector.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "spank/collector/job_state.h"
#include "spank/system/sockets.h"

/* A checkpoint of many tasks is put off until it costs no more than this share
 * of a core.
 */
#define DEFAULT_CHECKPOINT_SHARE 0.0003
#define CHOSEN_CHECKPOINT_SHARE 0.01
/* One of a few tasks is not, while a delay would be much of the job. */
#define CHEAP_CHECKPOINT_S 0.002
#define YOUNG_JOB_S 60.0
#define CHECKPOINT_GAP_MIN_S 0.05
#define CHECKPOINT_GAP_MAX_S 60.0

/* The user's directory lags by this share of the job's time so far. A
 * publication costs more than a checkpoint, so there are fewer of them.
 */
#define CHECKPOINTS_PER_PUBLICATION 3
#define PUBLISH_LAG_SHARE 0.25
#define PUBLISH_GAP_MIN_S 2.0
#define PUBLISH_GAP_MAX_S 300.0

/* If slurmd is down when a job ends, no epilog comes. */
#define DOUBT_GAP_S 600.0

#define HANDOVER_TIMEOUT_MS 1000

static void add_job(const struct collector *collector, struct records *records)
{
    job_add_records(&collector->job, &collector->machine,
                    collector->config.sysroot, records);
    attribution_add_rates(&collector->config.rates, records);
    if (collector->config.peak_bandwidth_bytes_per_s > 0)
        records_add_attribute(records, JM_KEY_PEAK_BANDWIDTH, "%.0f",
                              collector->config.peak_bandwidth_bytes_per_s);
}

static void add_running(struct collector *collector, uint32_t sampler_flags,
                        struct records *records)
{
    add_job(collector, records);
    if (collector->sampler)
        sampler_add_records(collector->sampler, sampler_flags, records);
    records->limit = records->size + collector->config.spool_limit_bytes;
    for (const struct client *client = LIST_FIRST(&collector->clients); client;
         client = LIST_NEXT(client, link))
        if (client->step)
            step_add_records(client->step, records);
}

static void add_unlogged(void *context, struct records *records)
{
    struct collector *collector = context;

    records_add_bytes(records, collector->journal.pending.data,
                      collector->journal.pending.size);
    add_running(collector, 0, records);
}

static double affordable_gap_s(const struct collector *collector)
{
    const struct jm_sampler *sampler = sampler_row(collector->sampler);

    if (collector->checkpoint_cost_s < CHEAP_CHECKPOINT_S
        && sampler->end_time_s - sampler->start_time_s < YOUNG_JOB_S)
        return 0;
    return collector->checkpoint_cost_s
           / (collector->interval_chosen ? CHOSEN_CHECKPOINT_SHARE
                                         : DEFAULT_CHECKPOINT_SHARE);
}

/* Young steps are sampled sooner, so that short ones are seen at all. */
static double checkpoint_gap_s(const struct collector *collector)
{
    double gap_s = sampler_row(collector->sampler)->interval_s;

    for (const struct client *client = LIST_FIRST(&collector->clients); client;
         client = LIST_NEXT(client, link))
        if (client->step)
            gap_s = fmin(gap_s, client->step->row.end_time_s
                                    - client->step->row.start_time_s);
    return fmin(
        fmax(fmax(gap_s, affordable_gap_s(collector)), CHECKPOINT_GAP_MIN_S),
        CHECKPOINT_GAP_MAX_S);
}

void collector_checkpoint(struct collector *collector)
{
    double start_cpu_s = clock_cpu_s();
    struct records running = {0};

    for (struct client *client = LIST_FIRST(&collector->clients); client;
         client = LIST_NEXT(client, link))
        if (client->step)
            step_sample(client->step);
    /* A checkpoint is read only if this collector dies. */
    add_running(collector, JM_SAMPLER_CUT_SHORT, &running);
    if (journal_commit(&collector->journal, &running) < 0
        && !collector->spool_errno)
        collector->spool_errno = errno;
    records_release(&running);
    if (!collector->sampler)
        return;
    collector->checkpoint_cost_s = clock_cpu_s() - start_cpu_s;
    collector->checkpoint_time_s = clock_now_s() + checkpoint_gap_s(collector);
}

void collector_complete_output(struct collector *collector)
{
    struct job *job = &collector->job;

    if (!job->has_step && !*job->facts.name && strchr(job->output, '%'))
        job_state_ask_for_facts(job);
}

static void publish_progress(struct collector *collector, double time_s)
{
    double age_s = time_s - sampler_row(collector->sampler)->start_time_s;
    double gap_s =
        fmax(age_s * PUBLISH_LAG_SHARE,
             CHECKPOINTS_PER_PUBLICATION * affordable_gap_s(collector));

    collector_complete_output(collector);
    if (collector->job.wants_report
        && !publisher_is_busy(&collector->publisher))
        publisher_add(&collector->publisher,
                      &(struct publication){.kind = PUBLISH_PROGRESS}, -1);
    collector->publish_time_s =
        time_s + fmin(fmax(gap_s, PUBLISH_GAP_MIN_S), PUBLISH_GAP_MAX_S);
}

static void doubt(struct collector *collector, double time_s)
{
    collector->doubt_time_s = time_s + DOUBT_GAP_S;
    if (LIST_EMPTY(&collector->clients) && job_state_is_over(&collector->job))
        client_end_job(collector, -1);
}

/* Does what is due, and returns when something is due next. */
static double tick(struct collector *collector)
{
    double time_s = clock_now_s();
    double sampled_time_s;
    double next_time_s;

    if (!collector->sampler || collector->job.end_time_s > 0)
        return INFINITY;
    sampled_time_s = sampler_row(collector->sampler)->end_time_s;
    next_time_s = sampler_tick(collector->sampler, time_s);
    if (sampler_row(collector->sampler)->end_time_s != sampled_time_s)
        publisher_note_change(&collector->publisher);
    if (time_s >= collector->checkpoint_time_s)
        collector_checkpoint(collector);
    if (time_s >= collector->publish_time_s)
        publish_progress(collector, time_s);
    if (time_s >= collector->doubt_time_s)
        doubt(collector, time_s);
    return fmin(next_time_s,
                fmin(collector->checkpoint_time_s, collector->publish_time_s));
}

static void on_signal(void *context)
{
    struct collector *collector = context;
    struct signalfd_siginfo signal;

    if (read(collector->signals.fd, &signal, sizeof(signal)) != sizeof(signal))
        return;
    collector->terminated |= signal.ssi_signo == SIGTERM;
    publisher_reap(&collector->publisher);
    publisher_reap(&collector->archiver);
}

/* This attempt has then missed its epilog. */
static bool is_from_next_attempt(const struct collector *collector, int fd)
{
    static struct jm_open open;

    return recv(fd, &open, sizeof(open), MSG_PEEK | MSG_DONTWAIT)
               == sizeof(open)
           && open.role == JM_ROLE_PROLOG
           && open.job.restart_count != JM_UNKNOWN
           && open.job.restart_count > collector->job.facts.restart_count;
}

static void on_handover(void *context)
{
    struct collector *collector = context;
    int launcher_fd =
        accept4(collector->control_socket.fd, NULL, NULL, SOCK_CLOEXEC);
    int client_fd;

    if (launcher_fd < 0)
        return;
    client_fd = sockets_receive_fd(launcher_fd, HANDOVER_TIMEOUT_MS);
    if (client_fd >= 0 && is_from_next_attempt(collector, client_fd)) {
        /* Without an answer, its launcher tries again and finds no directory.
         */
        close(client_fd);
        client_end_job(collector, -1);
    } else if (client_fd >= 0) {
        sockets_send(launcher_fd, "", 1, NULL, 0);
        client_accept(collector, client_fd);
    }
    close(launcher_fd);
}

static int listen_all(struct collector *collector)
{
    int dir_fd = collector->spool.fd;
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    collector->signals =
        (struct loop_source){signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK),
                             on_signal, collector};
    collector->control_socket = (struct loop_source){
        sockets_listen(dir_fd, SPOOL_CONTROL_SOCKET, geteuid()), on_handover,
        collector};
    if (collector->control_socket.fd < 0)
        return -1;
    collector->rank_socket = (struct loop_source){
        sockets_listen(dir_fd, SPOOL_RANK_SOCKET, collector->job.facts.uid),
        ranks_accept, collector};
    if (collector->rank_socket.fd < 0 || loop_init() < 0
        || loop_add(&collector->signals) < 0
        || loop_add(&collector->control_socket) < 0)
        return -1;
    return loop_add(&collector->rank_socket);
}

static int start(struct collector *collector, enum jm_role role,
                 struct jm_error *error)
{
    if (machine_open(&collector->machine, collector->config.sysroot, error) < 0)
        return -1;
    collector->machine.idle_watts = collector->config.idle_watts;
    collector->machine.full_watts = collector->config.full_watts;
    if (!collector->job.without_slurm)
        collector->machine.job_gpus = collector->job.facts.gpus;
    collector->site = (struct step_site){
        .config = &collector->config,
        .job = &collector->job,
        .machine = &collector->machine,
        .resctrl = resctrl_owner(&collector->machine, collector->job.facts.node,
                                 collector->job.facts.id),
    };
    if (collector->config.resctrl)
        resctrl_sweep(&collector->site.resctrl);
    if (journal_open(&collector->journal, collector->spool.fd) < 0
        || listen_all(collector) < 0)
        return jm_fail(error, "cannot write in the spool %s: %s",
                       collector->spool.base, strerror(errno));
    if (collector->journal.log_bytes == 0)
        add_job(collector, &collector->journal.pending);
    collector->archiver = (struct publisher){
        .audience = JOB_FOR_SITE,
        .config = &collector->config,
        .job = &collector->job,
        .spool = &collector->spool,
        .journal = &collector->journal,
        .add_unlogged = add_unlogged,
        .context = collector,
    };
    collector->publisher = collector->archiver;
    collector->publisher.audience = JOB_FOR_USER;
    collector->publisher.up_to_date = spool_take_published(&collector->spool);
    if (role == JM_ROLE_EPILOG || role == JM_ROLE_NODE_START)
        return 0;
    collector->sampler = sampler_create(&collector->machine, &collector->config,
                                        &collector->job, &collector->spool);
    if (!collector->sampler)
        return jm_fail(error, "cannot start sampling: %s", strerror(errno));
    collector->publish_time_s = clock_now_s() + PUBLISH_GAP_MIN_S;
    collector->doubt_time_s = clock_now_s() + DOUBT_GAP_S;
    return 0;
}

static bool has_work(const struct collector *collector)
{
    return publisher_is_busy(&collector->publisher)
           || publisher_is_busy(&collector->archiver)
           || !LIST_EMPTY(&collector->clients)
           || (collector->until_epilog && collector->job.end_time_s == 0);
}

static void finish(struct collector *collector)
{
    const struct records nothing = {0};

    if (collector->terminated) {
        collector_checkpoint(collector);
    } else if (collector->job.delivered[JOB_FOR_USER]
               && collector->job.delivered[JOB_FOR_SITE]) {
        spool_remove(&collector->spool);
        if (collector->job.without_slurm)
            rmdir(collector->spool.base);
    } else {
        add_running(collector, 0, &collector->journal.pending);
        journal_commit(&collector->journal, &nothing);
        if (collector->publisher.up_to_date)
            spool_mark_published(&collector->spool);
    }
}

int collector_run(struct collector *collector, enum jm_role role,
                  struct jm_error *error)
{
    if (start(collector, role, error) < 0)
        return -1;
    if (role == JM_ROLE_NODE_START)
        client_end_job(collector, -1);
    else
        client_accept(collector, JM_CONTROL_FD);
    while (!collector->terminated) {
        double next_time_s = tick(collector);

        if (!has_work(collector))
            break;
        loop_wait(next_time_s);
    }
    finish(collector);
    for (struct client *client = LIST_FIRST(&collector->clients), *next; client;
         client = next) {
        next = LIST_NEXT(client, link);
        client_destroy(client);
    }
    sampler_destroy(collector->sampler);
    journal_close(&collector->journal);
    machine_close(&collector->machine);
    return 0;
}
