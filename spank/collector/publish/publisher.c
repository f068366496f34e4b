#include "spank/collector/publish/publisher.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/files.h"
#include "spank/collector/publish/become.h"
#include "spank/collector/publish/filing.h"
#include "spank/collector/reply.h"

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
    return files_close_from(CHILD_FDS_END);
}

static enum publication_result run_for_site(const struct publication_task *task,
                                            const struct jm_config *config)
{
    if (become_archive_user(config->archive_user) == 0)
        return filing_run(task, config->archive);
    reply_warning(
        task->reply_fd,
        "cannot become the archive_user \"%s\"; the data waits in the "
        "spool: see that this node knows that user",
        config->archive_user);
    return PUBLICATION_FAILED;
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
    if (keep_only(publisher->journal->log_fd, entry->reply_fd) < 0)
        return PUBLICATION_FAILED;
    if (publisher->audience == JOB_FOR_SITE)
        return run_for_site(&task, publisher->config);
    return become_job_user(publisher->job, &publisher->groups) < 0
               ? PUBLICATION_FAILED
               : publication_run(&task);
}

static void note_success(struct publisher *publisher,
                         enum publication_kind kind)
{
    if (kind == PUBLISH_OWN_REPORT)
        publisher->job->unreported_step_count--;
    else if (publisher->audience == JOB_FOR_USER)
        publisher->up_to_date = !publisher->changed_since_fork;
    if (kind == PUBLISH_JOB_END || kind == PUBLISH_COMMAND)
        publisher->job->delivered[publisher->audience] = true;
    if (kind == PUBLISH_OWN_REPORT || kind == PUBLISH_JOB_END)
        spool_save_job(publisher->spool, publisher->job);
}

static void finish_first(struct publisher *publisher, bool succeeded)
{
    struct queued_publication *entry = publisher->queue;

    if (succeeded)
        note_success(publisher, entry->publication.kind);
    publisher->queue = entry->next;
    if (entry->reply_fd >= 0)
        close(entry->reply_fd);
    free(entry);
}

static bool is_needless(const struct publisher *publisher)
{
    const struct job *job = publisher->job;

    if (job->delivered[publisher->audience])
        return true;
    if (publisher->audience == JOB_FOR_SITE)
        return !*publisher->config->archive || job->without_slurm;
    return publisher->queue->publication.kind == PUBLISH_JOB_END
           && !job->wants_report && job->unreported_step_count == 0;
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
    if (result != PUBLICATION_NO_DIRECTORY || !open_refuge(publisher))
        finish_first(publisher, result == PUBLICATION_DONE);
    start_next(publisher);
}
