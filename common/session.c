#include "jm/session.h"

#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/child.h"
#include "common/pidfd.h"
#include "common/sockets.h"
#include "jm/messenger.h"

#define ANSWER_TIMEOUT_MS 5000

static void add_text(struct jm_session *session, const char *text)
{
    size_t length = strlen(session->messages);

    if (length > 0 && length < sizeof(session->messages) - 1)
        session->messages[length++] = '\n';
    for (; *text && length < sizeof(session->messages) - 1; text++) {
        bool is_control = (unsigned char)*text < ' ' || *text == 0x7f;

        if (*text == '\n' && !text[1])
            break;
        session->messages[length++] =
            (char)(is_control && *text != '\n' ? '?' : *text);
    }
    session->messages[length] = '\0';
}

static void warn_unreachable(struct jm_session *session,
                             const char *consequence)
{
    struct jm_error warning;

    jm_fail(&warning,
            "joulemark: warning: no answer from %s on %s: %s; %s; ask the "
            "administrator to check the installation",
            JM_COLLECTOR_PATH, session->open.job.node, strerror(errno),
            consequence);
    add_text(session, warning.text);
}

static int disconnect(struct jm_session *session)
{
    int saved_errno = errno;

    if (session->fd >= 0)
        close(session->fd);
    session->fd = -1;
    errno = saved_errno;
    return -1;
}

/* `fd` goes with the request, unless it is -1. */
static int send_request(struct jm_session *session, const void *request,
                        size_t size, int fd)
{
    if (session->fd < 0
        || child_wait_ready(session->fd, POLLOUT,
                            child_clock_ms() + ANSWER_TIMEOUT_MS)
               < 0
        || sockets_send(session->fd, request, size, &fd, fd >= 0) < 0)
        return disconnect(session);
    return 0;
}

/* Gathers TEXTs up to the next other reply. The end of the stream is EPIPE. */
static int receive(struct jm_session *session, struct jm_reply *reply,
                   long timeout_ms)
{
    long deadline_ms = child_clock_ms() + timeout_ms;

    while (child_wait_ready(session->fd, POLLIN, deadline_ms) == 0) {
        if (recv(session->fd, reply, sizeof(*reply), MSG_DONTWAIT)
            != sizeof(*reply)) {
            errno = EPIPE;
            break;
        }
        reply->text[sizeof(reply->text) - 1] = '\0';
        if (reply->type != JM_REPLY_TEXT)
            return 0;
        add_text(session, reply->text);
    }
    return disconnect(session);
}

static int ask(struct jm_session *session, const struct jm_request *request,
               int fd)
{
    struct jm_reply reply;

    if (send_request(session, request, sizeof(*request), fd) < 0)
        return -1;
    return receive(session, &reply, ANSWER_TIMEOUT_MS);
}

static int spawn_collector(int control_fd, enum jm_role role)
{
    static char name[] = "joulemark-collect";
    char *arguments[] = {name, NULL};
    char *variables[CHILD_VARIABLES_MAX];
    posix_spawn_file_actions_t actions;
    pid_t pid;
    int result;

    child_plain_environment(variables);
    posix_spawn_file_actions_init(&actions);
    result =
        posix_spawn_file_actions_adddup2(&actions, control_fd, JM_CONTROL_FD);
    if (result == 0)
        result = posix_spawn(&pid, JM_COLLECTOR_PATH, &actions, NULL, arguments,
                             role == JM_ROLE_COMMAND ? environ : variables);
    posix_spawn_file_actions_destroy(&actions);
    if (result != 0) {
        errno = result;
        return -1;
    }
    /* It forks at once, so that Slurm does not take it for a task. */
    while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        ;
    return 0;
}

static int connect_collector(struct jm_session *session)
{
    int ends[2];
    int result;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    session->fd = ends[0];
    result = send_request(session, &session->open, sizeof(session->open), -1);
    if (result == 0)
        result = spawn_collector(ends[1], session->open.role);
    close(ends[1]);
    if (result < 0 || receive(session, &session->ready, ANSWER_TIMEOUT_MS) < 0)
        return disconnect(session);
    if (session->ready.level == JM_LEVEL_OFF
        || session->open.role == JM_ROLE_PROLOG
        || session->open.role == JM_ROLE_EXTERN_START)
        disconnect(session);
    return 0;
}

void jm_session_init(struct jm_session *session, enum jm_role role)
{
    memset(session, 0, sizeof(*session));
    session->fd = -1;
    session->ready.level = JM_LEVEL_OFF;
    session->open.type = JM_REQUEST_OPEN;
    session->open.version = JM_CONTROL_VERSION;
    session->open.role = role;
    /* The numbers come first, and JM_UNKNOWN is all ones. */
    memset(&session->open.job, 0xff, offsetof(struct jm_job, node));
}

static bool needs_quotes(const char *word)
{
    for (const char *next = word; *next; next++)
        if (!isalnum((unsigned char)*next) && !strchr("%+,-./:=@_", *next))
            return true;
    return !*word;
}

void jm_session_set_command(struct jm_session *session, int argc,
                            char *const *argv)
{
    char *command = session->open.step.command;
    FILE *stream = fmemopen(command, JM_COMMAND_BYTES_MAX - 1, "w");

    if (!stream)
        return;
    for (int i = 0; i < argc && ftell(stream) < JM_COMMAND_BYTES_MAX; i++) {
        const char *quote = needs_quotes(argv[i]) ? "'" : "";

        fprintf(stream, "%s%s", i ? " " : "", quote);
        for (const char *next = argv[i]; *next; next++)
            if (*next == '\'')
                fputs("'\\''", stream);
            else
                fputc(*next, stream);
        fputs(quote, stream);
    }
    fclose(stream);
    if (strlen(command) >= JM_COMMAND_BYTES_MAX - 2)
        memcpy(command + JM_COMMAND_BYTES_MAX - 5, "...", sizeof("..."));
}

enum jm_level jm_session_open(struct jm_session *session)
{
    if (connect_collector(session) < 0) {
        if (session->open.step.node_index == 0
            && session->open.options.level > JM_LEVEL_OFF)
            warn_unreachable(session, "the job runs unprofiled");
        session->ready.level = JM_LEVEL_OFF;
    }
    return session->ready.level;
}

void jm_session_task_begin(struct jm_session *session, int32_t id, int32_t pid)
{
    struct jm_request request = {
        .type = JM_REQUEST_TASK_BEGIN, .task_id = id, .pid = pid};
    int pid_fd = pidfd_of(pid);

    ask(session, &request, pid_fd);
    if (pid_fd >= 0)
        close(pid_fd);
}

void jm_session_show_mounts(const struct jm_session *session)
{
    const struct jm_request request = {.type = JM_REQUEST_MOUNTS};
    int fd = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return;
    sockets_send(session->fd, &request, sizeof(request), &fd, 1);
    close(fd);
}

void jm_session_tell_attempt(const struct jm_session *session,
                             uint32_t restart_count)
{
    const struct jm_request request = {.type = JM_REQUEST_ATTEMPT,
                                       .restart_count = restart_count};

    sockets_send(session->fd, &request, sizeof(request), NULL, 0);
}

void jm_session_task_end(struct jm_session *session, struct jm_request ended)
{
    ended.type = JM_REQUEST_TASK_END;
    if (session->wait_status == 0)
        session->wait_status = ended.wait_status;
    send_request(session, &ended, sizeof(ended), -1);
}

static int resume(struct jm_session *session, const struct jm_request *request,
                  int fd)
{
    session->open.step.resumed = true;
    if (connect_collector(session) < 0) {
        warn_unreachable(session, "the report will lack this node");
        return -1;
    }
    return ask(session, request, fd);
}

void jm_session_close(struct jm_session *session, int output_fd)
{
    struct jm_request request = {.type = JM_REQUEST_CLOSE,
                                 .wait_status = session->wait_status};
    struct jm_reply reply;

    if (session->ready.level == JM_LEVEL_OFF)
        return;
    if ((ask(session, &request, output_fd) == 0
         || resume(session, &request, output_fd) == 0)
        && receive(session, &reply, MESSENGER_REPORT_WAIT_MS) < 0
        && errno == ETIMEDOUT)
        add_text(session, MESSENGER_REPORT_IS_SLOW);
    disconnect(session);
    session->ready.level = JM_LEVEL_OFF;
}
