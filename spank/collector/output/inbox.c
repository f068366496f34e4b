#include "spank/collector/output/inbox.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/archive_key.h"
#include "common/child.h"
#include "spank/collector/output/become.h"
#include "spank/collector/output/part_files.h"

#define WHAT_NEXT                                                              \
    "the data waits in the spool, and the next job's end tries again"

/* The archive itself is not made: its absence may be a missing mount. */
static int make_inbox(const struct job *job, const char *archive,
                      char path[PATH_MAX])
{
    const struct jm_placeholder cluster[] = {{'c', job->facts.cluster}, {0}};
    char safe_cluster[64] = "";
    char stem[JOB_STEM_BYTES_MAX];
    struct jm_error ignored;
    int length = snprintf(path, PATH_MAX, "%s/" JM_ARCHIVE_INBOX, archive);

    errno = ENAMETOOLONG;
    if (length >= PATH_MAX || (mkdir(path, 0700) < 0 && errno != EEXIST))
        return -1;
    jm_expand_pattern("%c", cluster, safe_cluster, sizeof(safe_cluster),
                      &ignored);
    snprintf(path + length, PATH_MAX - (size_t)length,
             "/%s.%u.%s" JM_PARTS_SUFFIX, safe_cluster, job->facts.uid,
             job_file_stem(job, stem));
    return 0;
}

static void run_ingest(const char *archive, const char *directory,
                       struct jm_error *warning)
{
    const char *arguments[] = {JM_COMMAND_PATH, "archive", "add", "--archive",
                               archive,         directory, NULL};
    char output[512];

    if (child_capture(arguments, environ, CHILD_NO_TIMEOUT, output,
                      sizeof(output))
        != 0)
        jm_fail(warning,
                "the job stays in the archive's inbox until \"joulemark "
                "archive update\" can take it: %.*s",
                (int)strcspn(output, "\n"), output);
}

static enum output_status deliver_as_owner(const struct job *job,
                                           const struct jm_config *config,
                                           struct byte_span parts, bool ingest,
                                           struct outcome *outcome)
{
    char directory[PATH_MAX];

    if (become_archive_user(config->archive_user) < 0) {
        jm_fail(&outcome->warning,
                "cannot become the archive_user \"%s\": see that this node "
                "knows that user; " WHAT_NEXT,
                config->archive_user);
        return OUTPUT_FAILED;
    }
    if (make_inbox(job, config->archive, directory) < 0
        || part_files_save(parts, directory, BACKUPS_GIVE_WAY) < 0) {
        jm_fail(&outcome->warning,
                "cannot write in the archive %s: %s; " WHAT_NEXT,
                config->archive, strerror(errno));
        return OUTPUT_FAILED;
    }
    if (ingest)
        run_ingest(config->archive, directory, &outcome->warning);
    return OUTPUT_DONE;
}

/* Waits until `fd` is closed, since it is ingest that makes a user's key. */
static _Noreturn void hand_over_key(const char *archive, uid_t uid, int fd)
{
    char path[PATH_MAX + sizeof(JM_ARCHIVE_INBOX)], byte;
    struct stat inbox;

    snprintf(path, sizeof(path), "%s/" JM_ARCHIVE_INBOX, archive);
    _exit(read(fd, &byte, 1) == 0 && lstat(path, &inbox) == 0
                  && seteuid(inbox.st_uid) == 0
                  && archive_key_hand_over(archive, uid) == 0
              ? EXIT_SUCCESS
              : EXIT_FAILURE);
}

/* This process leaves root for good, so a child stays behind for the key. If
 * that fails, `acct` tells the user what to do.
 */
enum output_status inbox_deliver(const struct job *job,
                                 const struct jm_config *config,
                                 struct byte_span parts, bool ingest,
                                 struct outcome *outcome)
{
    enum output_status status;
    int ends[2];
    pid_t child;

    if (!ingest || geteuid() != 0 || pipe2(ends, O_CLOEXEC) < 0)
        return deliver_as_owner(job, config, parts, ingest, outcome);
    child = fork();
    if (child == 0) {
        close(ends[1]);
        hand_over_key(config->archive, job->facts.uid, ends[0]);
    }
    close(ends[0]);
    status = deliver_as_owner(job, config, parts, ingest, outcome);
    close(ends[1]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return status;
}
