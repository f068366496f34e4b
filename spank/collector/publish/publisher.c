#include "spank/collector/publish/publisher.h"

#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spank/collector/files.h"

/* All that the child keeps of the collector's descriptors. */
enum {
    CHILD_LOG_FD = STDERR_FILENO + 1,
    CHILD_REPLY_FD,
    CHILD_FDS_END
};

struct queued_publication {
    struct queued_publication *next;
    struct publication publication;
    int reply_fd;
};

static int keep_only(int log_fd, int reply_fd)
{
    char path[32];
    int reader_fd;

    snprintf(path, sizeof(path), "/proc/self/fd/%d", log_fd);
    reader_fd = open(path, O_RDONLY | O_CLOEXEC);
    reply_fd = fcntl(reply_fd < 0 ? STDERR_FILENO : reply_fd, F_DUPFD_CLOEXEC,
                     CHILD_FDS_END);
    reader_fd = fcntl(reader_fd, F_DUPFD_CLOEXEC, CHILD_FDS_END);
    if (dup3(reader_fd, CHILD_LOG_FD, O_CLOEXEC) < 0
        || dup3(reply_fd, CHILD_REPLY_FD, O_CLOEXEC) < 0)
        return -1;
    closefrom(CHILD_FDS_END);
    return 0;
}

/* slurmd's immunity to the out-of-memory killer is not for users. */
static void drop_oom_immunity(void)
{
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

    if (fd >= 0) {
        files_write_at(fd, "0", 1, 0);
        close(fd);
    }
}

static int become_user(const struct job *job)
{
    const uid_t uid = job->facts.uid;
    const gid_t gid = job->facts.gid;

    umask(job->facts.umask == JM_UNKNOWN ? 077 : job->facts.umask & 0777);
    if (geteuid() != 0 || job->without_slurm)
        return geteuid() == uid ? 0 : -1;
    drop_oom_immunity();
    if ((*job->user ? initgroups(job->user, gid) : setgroups(1, &gid)) < 0
        || setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0)
        return -1;
    /* The user must not trace a process that can talk to slurmstepd. */
    return prctl(PR_SET_DUMPABLE, 0);
}

static enum publication_result run_child(const struct publisher *publisher)
{
    const struct queued_publication *entry = publisher->queue;
    struct part_source part = {.log_fd = CHILD_LOG_FD,
                               .log_bytes = publisher->journal->log_bytes};
    struct publication_task task = {
        .publication = &entry->publication,
        .job = publisher->job,
        .part = &part,
        .refuge = publisher->refuge,
        .reply_fd = CHILD_REPLY_FD,
    };

    if (entry->publication.kind == PUBLISH_JOB_END && publisher->up_to_date)
        task.part = NULL;
    else
        publisher->add_unlogged(publisher->context, &part.rest);
    if (keep_only(publisher->journal->log_fd, entry->reply_fd) < 0
        || become_user(publisher->job) < 0)
        return PUBLICATION_FAILED;
    return publication_run(&task);
}

static void note_success(struct publisher *publisher,
                         enum publication_kind kind)
{
    if (kind == PUBLISH_OWN_REPORT) {
        publisher->job->unreported_step_count--;
        spool_save_job(publisher->spool, publisher->job);
        return;
    }
    publisher->up_to_date = !publisher->changed_since_fork;
    if (kind == PUBLISH_JOB_END || kind == PUBLISH_COMMAND)
        publisher->job_delivered = true;
}

static void finish_first(struct publisher *publisher, bool succeeded)
{
    struct queued_publication *entry = publisher->queue;

    if (succeeded)
        note_success(publisher, entry->publication.kind);
    publisher->queue = entry->next;
    /* The epilog waits on its descriptor, which so closes only when the
     * collector exits, with the spool gone.
     */
    if (entry->reply_fd >= 0 && !publisher->job_delivered)
        close(entry->reply_fd);
    free(entry);
}

static bool is_needless(const struct publisher *publisher)
{
    return publisher->queue->publication.kind == PUBLISH_JOB_END
           && !publisher->job->wants_report
           && publisher->job->unreported_step_count == 0;
}

static void start_next(struct publisher *publisher)
{
    while (publisher->queue && publisher->child <= 0) {
        if (is_needless(publisher)) {
            finish_first(publisher, true);
            continue;
        }
        publisher->changed_since_fork = false;
        publisher->child = fork();
        if (publisher->child == 0)
            _exit((int)run_child(publisher));
        if (publisher->child < 0)
            finish_first(publisher, false);
    }
}

void publisher_add(struct publisher *publisher,
                   const struct publication *publication, int reply_fd)
{
    struct queued_publication *entry = calloc(1, sizeof(*entry));
    struct queued_publication **end = &publisher->queue;

    if (!entry)
        return;
    entry->publication = *publication;
    entry->reply_fd = reply_fd < 0 ? -1 : fcntl(reply_fd, F_DUPFD_CLOEXEC, 0);
    while (*end)
        end = &(*end)->next;
    *end = entry;
    start_next(publisher);
}

void publisher_note_change(struct publisher *publisher)
{
    publisher->up_to_date = false;
    publisher->changed_since_fork = true;
}

bool publisher_is_busy(const struct publisher *publisher)
{
    return publisher->queue != NULL;
}

static bool open_refuge(struct publisher *publisher)
{
    return !*publisher->refuge
           && publisher->queue->publication.kind != PUBLISH_PROGRESS
           && spool_make_refuge(publisher->spool, &publisher->job->facts,
                                publisher->refuge)
                  == 0;
}

void publisher_reap(struct publisher *publisher)
{
    int status;
    int result;

    if (publisher->child <= 0
        || waitpid(publisher->child, &status, WNOHANG | WUNTRACED) <= 0)
        return;
    /* Its user can stop it, which must not hold the collector for good. */
    if (WIFSTOPPED(status)) {
        kill(publisher->child, SIGKILL);
        return;
    }
    publisher->child = 0;
    result = WIFEXITED(status) ? WEXITSTATUS(status) : PUBLICATION_FAILED;
    if (result != PUBLICATION_NO_FOLDER || !open_refuge(publisher))
        finish_first(publisher, result == PUBLICATION_DONE);
    start_next(publisher);
}
