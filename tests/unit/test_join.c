/* The rank's side of the handshake, against collectors that misbehave. */
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "pmpi/join.h"
#include "spank/collector/segment/segment.h"

#define SOCKET_NAME "socket"

static char directory[256];
static struct join_counters counters;
static int listener;

/* In a directory whose path is too long for sun_path. */
static int start_listening(void **state)
{
    struct sockaddr_un address = {AF_UNIX, SOCKET_NAME};
    char path[512];

    (void)state;
    snprintf(directory, sizeof(directory), "/tmp/%0150dXXXXXX", 0);
    if (!mkdtemp(directory) || chdir(directory) < 0)
        return -1;
    snprintf(path, sizeof(path), "%s/" SOCKET_NAME, directory);
    setenv(JM_SOCKET_VARIABLE, path, 1);
    listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (listener < 0
        || bind(listener, (struct sockaddr *)&address, sizeof(address)) < 0)
        return -1;
    return listen(listener, 0);
}

static int stop_listening(void **state)
{
    (void)state;
    close(listener);
    unlink(SOCKET_NAME);
    return rmdir(directory);
}

/* Version 0 stands for a refusal. */
static void handshake_one(uint32_t version)
{
    int fds[2] = {segment_create(), listener};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(fds))] = {0};
    struct jm_handshake handshake = {version, 1};
    struct iovec data = {&handshake, sizeof(handshake)};
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof(control)};
    struct cmsghdr *part = (struct cmsghdr *)control;
    int rank = accept(listener, NULL, NULL);

    part->cmsg_len = CMSG_LEN(sizeof(fds));
    part->cmsg_level = SOL_SOCKET;
    part->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(part), fds, sizeof(fds));
    if (version)
        sendmsg(rank, &message, 0);
}

static int open_descriptor_count(void)
{
    int count = 0;

    for (int fd = 0; fd < 256; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static struct jm_segment *join_with(uint32_t version)
{
    int descriptor_count = open_descriptor_count();
    pid_t collector = fork();
    struct jm_segment *segment;

    if (collector == 0) {
        handshake_one(version);
        _exit(0);
    }
    segment = join_collector(&counters);
    kill(collector, SIGKILL);
    waitpid(collector, NULL, 0);
    assert_int_equal(counters.count, segment != NULL);
    if (segment) {
        assert_int_equal(fcntl(counters.fds[0], F_GETFD), FD_CLOEXEC);
        close(counters.fds[0]);
    }
    assert_int_equal(open_descriptor_count(), descriptor_count);
    return segment;
}

static void takes_only_a_segment_of_its_version(void **state)
{
    (void)state;
    assert_non_null(join_with(JM_SEGMENT_VERSION));
    assert_null(join_with(JM_SEGMENT_VERSION + 1));
    assert_null(join_with(0));
}

static void does_without_a_dead_collector(void **state)
{
    (void)state;
    close(listener);
    assert_null(join_collector(&counters));
    unlink(SOCKET_NAME);
    assert_null(join_collector(&counters));
    unsetenv(JM_SOCKET_VARIABLE);
    assert_null(join_collector(&counters));
}

static void count_tick(int signal_number)
{
    static volatile sig_atomic_t tick_count;

    (void)signal_number;
    if (++tick_count > 600)
        _exit(1); /* it would never have given up */
}

static void gives_up_on_a_stopped_collector_despite_signals(void **state)
{
    struct itimerval often = {{0, 100000}, {0, 100000}};
    struct itimerval never = {0};

    (void)state;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_tick}, NULL);
    setitimer(ITIMER_REAL, &often, NULL);
    assert_null(join_collector(&counters)); /* waits for the handshake */
    assert_null(join_collector(&counters)); /* waits for room in the backlog */
    setitimer(ITIMER_REAL, &never, NULL);
}

#define TEST(name)                                                             \
    cmocka_unit_test_setup_teardown(name, start_listening, stop_listening)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(takes_only_a_segment_of_its_version),
        TEST(does_without_a_dead_collector),
        TEST(gives_up_on_a_stopped_collector_despite_signals),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
