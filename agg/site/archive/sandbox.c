#include "agg/site/archive/sandbox.h"

#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "agg/site/archive/tree.h"
#include "agg/view/json.h"
#include "common/files.h"
#include "common/limits.h"
#include "jm/config.h"

/* The ids of `nobody` where the user database does not know that name. */
#define NOBODY_ID 65534
#define OUTPUT_COPY ".output"
#define COPY_BUFFER_BYTES 65536

/* Besides stderr, the child keeps only these descriptors. */
enum {
    RESULT_FD = STDERR_FILENO + 1,
    OUTPUT_FD,
    FIRST_FREE_FD,
};

struct sandbox {
    const struct sandbox_task *task;
    int result_fd; /* a memory file: the JSON object, or an error as a string */
    /* These are used only if the caller is root. */
    char directory[PATH_MAX]; /* with the copies; else "" */
    int output_fd;            /* else -1 */
};

static int copy_bytes(int from_fd, int to_fd)
{
    char buffer[COPY_BUFFER_BYTES];
    off_t offset = 0;
    ssize_t count;

    while ((count = read(from_fd, buffer, sizeof(buffer))) > 0) {
        if (files_write_at(to_fd, buffer, (size_t)count, offset) < 0)
            return -1;
        offset += count;
    }
    return count < 0 ? -1 : 0;
}

/* Makes a copy of the same name in the working directory, for all to read. */
static int copy_here(const char *path, struct jm_error *error)
{
    int from_fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    int to_fd = from_fd < 0
                    ? -1
                    : open(basename(path),
                           O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int result = 0;

    if (to_fd < 0 || fchmod(to_fd, 0444) < 0 || copy_bytes(from_fd, to_fd) < 0)
        result = archive_fail(error, "copy", path);
    if (to_fd >= 0 && close(to_fd) < 0 && result == 0)
        result = archive_fail(error, "copy", path);
    if (from_fd >= 0)
        close(from_fd);
    return result;
}

/* Copies the task's input, and points the task at the copies. */
static int copy_input(struct sandbox_task *task, struct jm_error *error)
{
    DIR *parts = opendir(task->input);
    const struct dirent *entry;
    int result = 0;

    if (!parts) {
        result = copy_here(task->input, error);
        task->input = basename(task->input);
        return result;
    }
    while (result == 0 && (entry = readdir(parts))) {
        char path[PATH_MAX];

        snprintf(path, sizeof(path), "%s/%s", task->input, entry->d_name);
        if (tree_has_suffix(entry->d_name, JM_PART_SUFFIX))
            result = copy_here(path, error);
    }
    closedir(parts);
    task->input = ".";
    return result;
}

static int enter_copies(const struct sandbox *sandbox,
                        struct sandbox_task *task, struct jm_error *error)
{
    if (chdir(sandbox->directory) < 0)
        return archive_fail(error, "enter", sandbox->directory);
    task->output = task->output ? OUTPUT_COPY : NULL;
    return copy_input(task, error);
}

/* The saved and the real ids change too, so there is no way back to root. */
static int drop_privileges(struct jm_error *error)
{
    bool is_root = geteuid() == 0;
    const struct passwd *nobody = is_root ? getpwnam("nobody") : NULL;
    uid_t uid = !is_root ? geteuid() : nobody ? nobody->pw_uid : NOBODY_ID;
    gid_t gid = !is_root ? getegid() : nobody ? nobody->pw_gid : NOBODY_ID;

    if ((is_root && setgroups(0, NULL) < 0) || setresgid(gid, gid, gid) < 0
        || setresuid(uid, uid, uid) < 0
        || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return jm_fail(error,
                       "cannot become uid %u to read a job's files: %s; give "
                       "the archive to an [site] archive_user other than root",
                       uid, strerror(errno));
    return 0;
}

/* The caller may have the index open for writing, which the child must not. */
static int keep_own_descriptors(const struct sandbox *sandbox)
{
    int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    /* Both are moved out of the way first, since they may be 3 and 4. */
    int result_fd = fcntl(sandbox->result_fd, F_DUPFD, FIRST_FREE_FD);
    int output_fd = fcntl(sandbox->output_fd < 0 ? null_fd : sandbox->output_fd,
                          F_DUPFD, FIRST_FREE_FD);

    if (dup2(null_fd, STDIN_FILENO) < 0 || dup2(null_fd, STDOUT_FILENO) < 0
        || dup2(result_fd, RESULT_FD) < 0 || dup2(output_fd, OUTPUT_FD) < 0)
        return -1;
    return files_close_from(FIRST_FREE_FD);
}

static int send_output(const char *path, struct jm_error *error)
{
    int fd = open(OUTPUT_COPY, O_RDONLY | O_CLOEXEC);
    int result = fd < 0 || copy_bytes(fd, OUTPUT_FD) < 0
                         || (fsync(OUTPUT_FD) < 0 && errno != EINVAL)
                     ? archive_fail(error, "write", path)
                     : 0;

    if (fd >= 0)
        close(fd);
    return result;
}

static json_t *run_task(const struct sandbox *sandbox, pid_t parent,
                        struct jm_error *error)
{
    struct sandbox_task task = *sandbox->task;
    json_t *result;

    if ((*sandbox->directory && enter_copies(sandbox, &task, error) < 0)
        || drop_privileges(error) < 0)
        return NULL;
    /* A session of its own takes away the caller's terminal. A change of uid
     * clears the death signal, so that is set only now.
     */
    if (setsid() < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0
        || getppid() != parent || limits_apply(&limits_of_merge) < 0) {
        archive_fail(error, "limit the process for", sandbox->task->input);
        return NULL;
    }
    result = task.run(&task, error);
    if (!result && *sandbox->directory) {
        struct jm_error cause = *error;

        jm_fail(error, "in the copy of %s: %s", sandbox->task->input,
                cause.text);
    } else if (sandbox->output_fd >= 0
               && send_output(sandbox->task->output, error) < 0) {
        json_decref(result);
        result = NULL;
    }
    return result;
}

static _Noreturn void run_child(const struct sandbox *sandbox, pid_t parent)
{
    struct jm_error error;
    json_t *result;
    char *text;

    if (keep_own_descriptors(sandbox) < 0)
        _exit(EXIT_FAILURE);
    result = run_task(sandbox, parent, &error);
    text = json_dumps(result ? result : jm_json_string(error.text),
                      JSON_COMPACT | JSON_ENCODE_ANY);
    _exit(text && files_write_at(RESULT_FD, text, strlen(text), 0) == 0
              ? EXIT_SUCCESS
              : EXIT_FAILURE);
}

static json_t *take_result(const struct sandbox *sandbox, int status,
                           struct jm_error *error)
{
    const char *input = sandbox->task->input;
    json_t *result = NULL;
    FILE *file = status == 0 ? fdopen(dup(sandbox->result_fd), "r") : NULL;

    if (file) {
        result = json_loadf(file, JSON_DECODE_ANY, NULL);
        fclose(file);
    }
    if (json_is_object(result))
        return result;
    if (json_is_string(result))
        jm_fail(error, "%s", json_string_value(result));
    else if (WIFSIGNALED(status))
        jm_fail(error,
                "the process that read %s was killed (%s); if that happens "
                "again, move it out of the archive",
                input, strsignal(WTERMSIG(status)));
    else
        jm_fail(error,
                "the process that read %s gave no result; check that /proc is "
                "mounted and that memory is free",
                input);
    json_decref(result);
    return NULL;
}

/* The directory is open to all, but only root can get past its parent. The
 * child enters it before it becomes `nobody`.
 */
static int prepare_for_nobody(struct sandbox *sandbox, struct jm_error *error)
{
    const struct sandbox_task *task = sandbox->task;
    char path[PATH_MAX];

    archive_path(task->archive, path, ARCHIVE_WORK);
    if (archive_make_directory(path, 0700, error) < 0)
        return -1;
    if (!mkdtemp(archive_path(task->archive, path, ARCHIVE_WORK "/XXXXXX")))
        return archive_fail(error, "make", path);
    memcpy(sandbox->directory, path, sizeof(path));
    if (chmod(path, 0777) < 0)
        return archive_fail(error, "change the mode of", path);
    if (!task->output)
        return 0;
    sandbox->output_fd =
        open(task->output,
             O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    return sandbox->output_fd < 0 ? archive_fail(error, "write", task->output)
                                  : 0;
}

static json_t *start_and_wait(struct sandbox *sandbox, struct jm_error *error)
{
    pid_t parent = getpid(), child;
    int status = 0;

    /* The findings need the configuration, which the child may not read. */
    jm_site_config();
    sandbox->result_fd = memfd_create("joulemark", MFD_CLOEXEC);
    child = sandbox->result_fd < 0 ? -1 : fork();
    if (child < 0) {
        archive_fail(error, "start a process for", sandbox->task->input);
        return NULL;
    }
    if (child == 0)
        run_child(sandbox, parent);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return take_result(sandbox, status, error);
}

json_t *sandbox_run(const struct sandbox_task *task, struct jm_error *error)
{
    struct sandbox sandbox = {.task = task, .result_fd = -1, .output_fd = -1};
    json_t *result = NULL;

    if (geteuid() != 0 || prepare_for_nobody(&sandbox, error) == 0)
        result = start_and_wait(&sandbox, error);
    if (sandbox.result_fd >= 0)
        close(sandbox.result_fd);
    if (sandbox.output_fd >= 0)
        close(sandbox.output_fd);
    if (*sandbox.directory)
        files_remove_directory(AT_FDCWD, sandbox.directory);
    return result;
}

/* A report that is named twice is copied once. */
static int copy_reports(const struct archive *archive,
                        const struct sandbox_report *reports, size_t count,
                        struct jm_error *error)
{
    struct sandbox_task task = {.archive = archive};
    struct sandbox sandbox = {.task = &task};

    if (prepare_for_nobody(&sandbox, error) < 0)
        return -1;
    if (chdir(sandbox.directory) < 0)
        return archive_fail(error, "enter", sandbox.directory);
    for (size_t i = 0; i < count; i++)
        if (*reports[i].path && access(basename(reports[i].path), F_OK) < 0
            && copy_here(reports[i].path, error) < 0)
            return -1;
    return 0;
}

/* `nobody` cannot remove the empty directory, so sandbox_remove_stale() will.
 */
int sandbox_open_reports(const struct archive *archive,
                         struct sandbox_report *reports, size_t count,
                         struct jm_error *error)
{
    bool needs_copies = geteuid() == 0;
    int result = 0;

    if (needs_copies && copy_reports(archive, reports, count, error) < 0)
        return -1;
    if (getuid() == 0)
        result = drop_privileges(error);
    for (size_t i = 0; i < count && result == 0; i++) {
        const char *path = reports[i].path;

        if (*path
            && !(reports[i].report =
                     report_open(needs_copies ? basename(path) : path, error)))
            result = -1;
    }
    for (size_t i = 0; i < count && needs_copies; i++)
        unlink(basename(reports[i].path));
    return result;
}

/* No child lives as long as a day. */
void sandbox_remove_stale(const struct archive *archive)
{
    char path[PATH_MAX];
    DIR *work = opendir(archive_path(archive, path, ARCHIVE_WORK));
    const struct dirent *entry;
    struct stat status;

    if (!work)
        return;
    while ((entry = readdir(work)))
        if (entry->d_name[0] != '.'
            && fstatat(dirfd(work), entry->d_name, &status, 0) == 0
            && status.st_mtime + ARCHIVE_DAY_S < time(NULL))
            files_remove_directory(dirfd(work), entry->d_name);
    closedir(work);
}
