#include "spank/collector/publish/filing.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/child.h"
#include "spank/collector/publish/part_file.h"
#include "spank/collector/publish/roll.h"
#include "spank/collector/reply.h"

static int make_directory(const char *path)
{
    return mkdir(path, 0700) < 0 && errno != EEXIST ? -1 : 0;
}

/* The archive itself is not made: its absence may be a missing mount. */
static int open_inbox(const struct job *job, const char *archive,
                      char path[PATH_MAX])
{
    const struct jm_placeholder cluster[] = {{'c', job->facts.cluster}, {0}};
    char safe_cluster[64];
    char stem[JOB_STEM_BYTES_MAX];
    struct jm_error error;
    int length = snprintf(path, PATH_MAX, "%s/" JM_ARCHIVE_INBOX, archive);

    if (length >= PATH_MAX || make_directory(path) < 0)
        return -1;
    jm_expand_pattern("%c", cluster, safe_cluster, sizeof(safe_cluster),
                      &error);
    snprintf(path + length, PATH_MAX - (size_t)length,
             "/%s.%u.%s" JM_PARTS_SUFFIX, safe_cluster, job->facts.uid,
             job_file_stem(job, stem));
    if (make_directory(path) < 0)
        return -1;
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static void file_report(const char *archive, const char *inbox, int reply_fd)
{
    const char *arguments[] = {JM_COMMAND_PATH, "archive", "add", "--archive",
                               archive,         inbox,     NULL};
    char output[1024];

    if (child_capture(arguments, environ, CHILD_NO_TIMEOUT, output,
                      sizeof(output))
        != 0)
        reply_text(reply_fd, output);
}

enum publication_result filing_run(const struct publication_task *task,
                                   const char *archive)
{
    char node[JOB_STEM_BYTES_MAX];
    char inbox[PATH_MAX];
    int fd = open_inbox(task->job, archive, inbox);
    bool on_roll;

    job_part_stem(task->job, node);
    on_roll = fd >= 0 && roll_sign(fd, ROLL_OF_NODES, node) == 0;
    if (task->publication->kind != PUBLISH_JOB_END)
        return on_roll ? PUBLICATION_DONE : PUBLICATION_FAILED;
    if (fd < 0 || part_file_write(fd, node, task->part) < 0) {
        reply_warning(task->reply_fd,
                      "cannot write in the archive %s: %s; the data waits in "
                      "the spool, and the next job's end tries again",
                      archive, strerror(errno));
        return PUBLICATION_FAILED;
    }
    if ((!on_roll || roll_leave_last(fd, ROLL_OF_NODES, node)) && fork() <= 0)
        file_report(archive, inbox, task->reply_fd);
    return PUBLICATION_DONE;
}
