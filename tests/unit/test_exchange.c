/* What nodes send each other, and what the receiver keeps of it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/files.h"
#include "common/pidfd.h"
#include "common/sockets.h"
#include "spank/collector/exchange/intake.h"
#include "spank/system/mounts.h"

static char directory[32];
static int dir_fd;
static struct part_store *store;

static int open_store(void **state)
{
    snprintf(directory, sizeof(directory), "store-test.XXXXXX");
    dir_fd = mkdtemp(directory) ? open(directory, O_RDONLY) : -1;
    store = part_store_open(dir_fd);
    return dir_fd < 0 || !store;
}

static int close_store(void **state)
{
    part_store_close(store);
    close(dir_fd);
    return files_remove_directory(AT_FDCWD, directory);
}

static void assert_nodes(struct node_set *set, const char *text)
{
    struct records formatted = {0};

    node_set_format(set, &formatted);
    assert_string_equal(formatted.data, text);
    records_release(&formatted);
    node_set_release(set);
}

static void sets_of_nodes_are_parsed_or_refused(void **state)
{
    static const char *const bad[] = {"n1",    "7:../n1", "7:n[1-70000]",
                                      "7:n[1", "7:%n",    "99999999999:n1"};
    struct node_set set = {0};

    assert_int_equal(node_set_parse(&set, "7:n[08-10],a;8:n08"), 0);
    assert_nodes(&set, "7:n08,n09,n10,a;8:n08");
    for (size_t i = 0; i < JM_COUNT(bad); i++) {
        assert_int_equal(node_set_parse(&set, bad[i]), -1);
        node_set_release(&set);
    }
}

static void a_job_cannot_reorder_its_own_nodes(void **state)
{
    static struct job job = {
        .facts = {.id = 8,
                  .first_component_id = 7,
                  .node = "n3",
                  .node_list = "n[2-3]",
                  .component_nodes = "9:n4;8:n3,n9;3:n5;7:n1"}};
    struct node_set set = {0};

    assert_int_equal(job_list_nodes(&job, &set), 2);
    assert_nodes(&set, "7:n1;8:n2,n3;9:n4");
    job.facts.first_component_id = JM_UNKNOWN;
    strcpy(job.facts.node_list, "n[");
    assert_int_equal(job_list_nodes(&job, &set), 0);
    assert_nodes(&set, "8:n3");
}

static int read_as(const struct message *sent, bool is_trusted)
{
    static const struct job job = {
        .facts = {.id = 7, .first_component_id = JM_UNKNOWN, .uid = 4000}};
    static struct message message;
    struct records bytes = {0};
    struct jm_error error;
    int result;

    message_write(sent, &bytes);
    result = intake_read(&job, is_trusted,
                         &(struct byte_span){(char *)bytes.data, bytes.size},
                         &message, &error);
    records_release(&bytes);
    return result;
}

static void the_user_may_only_ask_and_only_about_this_job(void **state)
{
    static struct message message;

    for (int type = MESSAGE_ASK_SUMMARY; type <= MESSAGE_END_WORLD + 1;
         type++) {
        message_init(&message, type);
        message.report_id = 7;
        message.uid = 4000;
        message.sender = (struct node_id){7, "n2"};
        assert_int_equal(read_as(&message, true),
                         type <= MESSAGE_END_WORLD ? 0 : -1);
        assert_int_equal(read_as(&message, false),
                         type <= MESSAGE_ASK_PARTS ? 0 : -1);
        message.uid++;
        assert_int_equal(read_as(&message, true), -1);
    }
}

static enum store_result add(const char *text, double time_s, bool is_final,
                             size_t disk_bytes_max)
{
    const struct part_info info = {.node = {7, "n2"},
                                   .size = (uint32_t)strlen(text) + 1,
                                   .changed_time_s = time_s,
                                   .is_final = is_final};

    return part_store_add(store, &info, text, false, disk_bytes_max);
}

static void assert_holds(const char *text)
{
    struct records data = {0};

    assert_int_equal(part_store_load(store, part_store_first(store), &data), 0);
    assert_string_equal(data.data, text);
    records_release(&data);
}

static void a_replayed_part_replaces_no_newer_one(void **state)
{
    assert_int_equal(add("first", 10, false, 1000), STORE_NEWER);
    assert_int_equal(add("second", 20, false, 1000), STORE_NEWER);
    assert_int_equal(add("first", 10, false, 1000), STORE_OUTDATED);
    assert_int_equal(add("second", 20, false, 1000), STORE_SAME);
    /* After a reboot that set the node's clock back. */
    assert_int_equal(add("final", 15, true, 1000), STORE_NEWER);
    assert_int_equal(add("second", 20, false, 1000), STORE_OUTDATED);
    assert_int_equal(part_store_generation(store), 3);
    assert_holds("final");
}

static void a_second_answer_does_not_make_a_final_part_late(void **state)
{
    add("final", 10, true, 1000);
    assert_int_equal(add("final", 10, true, 1000), STORE_OUTDATED);
    assert_int_equal(part_store_last_serial(store), 1);
}

static void a_backup_stays_until_the_final_report_has_it(void **state)
{
    const struct part_info info = {
        .node = {7, "n2"}, .size = 7, .changed_time_s = 10};

    part_store_add(store, &info, "backup", true, 1000);
    part_store_drop(store, 1, false);
    assert_holds("backup");
    assert_int_equal(add("backup", 10, true, 1000), STORE_NEWER);
    part_store_drop(store, 2, false);
    assert_false(part_store_first(store)->has_data);
}

static void parts_outlive_the_collector_if_the_spool_has_room(void **state)
{
    add("on the disk", 10, true, 1000);
    part_store_close(store);
    store = part_store_open(dir_fd);
    assert_true(part_store_is_on_disk(store));
    assert_holds("on the disk");

    add("in memory", 20, true, 5);
    assert_false(part_store_is_on_disk(store));
    assert_holds("in memory");
    part_store_drop(store, part_store_last_serial(store), false);
    assert_false(part_store_first(store)->info.is_final);
}

static void clocks_are_corrected_only_if_they_provably_differ(void **state)
{
    assert_float_equal(intake_clock_offset_s(-3, 0.01), 0, 0);
    assert_float_equal(intake_clock_offset_s(119.99, 120.01), 120, 1e-9);
    assert_float_equal(intake_clock_offset_s(-0.21, -0.19), -0.2, 1e-9);
}

static void only_the_job_s_own_mounts_are_private(void **state)
{
#define SHARED                                                                 \
    "21 1 8:1 / / rw - ext4 /dev/sda1 rw\n"                                    \
    "22 21 0:40 / /home rw - nfs4 server:/home rw\n"
    char list[64];

    mounts_find_private(SHARED
                        "31 21 8:1 /var/jobs/7/.7 /tmp rw - ext4 /dev/sda1 rw\n"
                        "32 21 0:55 / /dev/shm rw - tmpfs tmpfs rw\n"
                        "33 21 0:56 / /data rw - nfs4 server:/data rw\n",
                        SHARED "23 21 0:22 / /dev/shm rw - tmpfs tmpfs rw\n",
                        list, sizeof(list));
    assert_string_equal(list, "/tmp /dev/shm ");
    assert_true(mounts_list_covers(list, "/tmp"));
    assert_true(mounts_list_covers(list, "/dev/shm/run"));
    assert_false(mounts_list_covers(list, "/tmpfiles"));
}

/* Sends a pidfd of the first process of a new PID namespace, by its pid there.
 */
static _Noreturn void send_from_namespace(int socket_fd)
{
    pid_t pid = unshare(CLONE_NEWUSER | CLONE_NEWPID) < 0 ? -1 : fork();
    int pid_fd;

    if (pid == 0) {
        pid_fd = pidfd_of(getpid());
        sockets_send(socket_fd, "", 1, &pid_fd, 1);
        _exit(read(socket_fd, &pid_fd, 1) < 0);
    }
    waitpid(pid, NULL, 0);
    _exit(0);
}

static void a_pidfd_names_a_task_of_another_pid_namespace(void **state)
{
    char path[64], byte;
    struct records children = {0};
    int ends[2], pid_fd;
    pid_t sender;

    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    sender = fork();
    if (sender == 0) {
        close(ends[0]);
        send_from_namespace(ends[1]);
    }
    close(ends[1]);
    recv(ends[0], &byte, 1, MSG_PEEK);
    sockets_receive(ends[0], &byte, 1, &pid_fd);
    if (pid_fd < 0)
        skip();
    snprintf(path, sizeof(path), "/proc/%d/task/%d/children", sender, sender);
    assert_int_equal(files_load(AT_FDCWD, path, &children), 0);
    records_add_bytes(&children, "", 1);
    assert_int_equal(pidfd_pid(pid_fd),
                     strtol((char *)children.data, NULL, 10));
    records_release(&children);
    close(pid_fd);
    close(ends[0]);
    waitpid(sender, NULL, 0);
}

#define WITH_STORE(test)                                                       \
    cmocka_unit_test_setup_teardown(test, open_store, close_store)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sets_of_nodes_are_parsed_or_refused),
        cmocka_unit_test(a_job_cannot_reorder_its_own_nodes),
        cmocka_unit_test(the_user_may_only_ask_and_only_about_this_job),
        WITH_STORE(a_replayed_part_replaces_no_newer_one),
        WITH_STORE(a_second_answer_does_not_make_a_final_part_late),
        WITH_STORE(a_backup_stays_until_the_final_report_has_it),
        WITH_STORE(parts_outlive_the_collector_if_the_spool_has_room),
        cmocka_unit_test(clocks_are_corrected_only_if_they_provably_differ),
        cmocka_unit_test(only_the_job_s_own_mounts_are_private),
        cmocka_unit_test(a_pidfd_names_a_task_of_another_pid_namespace),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
