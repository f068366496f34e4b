/* The journal, the part file and the roll, each in a scratch directory. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/files.h"
#include "spank/collector/publish/part_file.h"
#include "spank/collector/publish/roll.h"
#include "spank/collector/spool/journal.h"

static char directory[32];
static int dir_fd;

static int make_directory(void **state)
{
    snprintf(directory, sizeof(directory), "spool-test.XXXXXX");
    dir_fd = mkdtemp(directory) ? open(directory, O_RDONLY) : -1;
    return dir_fd < 0;
}

static int remove_directory(void **state)
{
    close(dir_fd);
    return files_remove_directory(AT_FDCWD, directory);
}

static void commit(struct journal *journal, const char *ended,
                   const char *running)
{
    struct records records = {0};

    records_add_attribute(&journal->pending, "ended", "%s", ended);
    records_add_attribute(&records, "running", "%s", running);
    assert_int_equal(journal_commit(journal, &records), 0);
    records_release(&records);
}

/* How often a new collector would publish the text. */
static int salvaged(const char *text)
{
    struct journal journal;
    char part[1024];
    char *end;
    int count = 0;

    assert_int_equal(journal_open(&journal, dir_fd), 0);
    assert_int_equal(files_read_at(journal.log_fd, part, journal.log_bytes, 0),
                     0);
    end = mempcpy(part + journal.log_bytes, journal.pending.data,
                  journal.pending.size);
    journal_close(&journal);
    assert_memory_equal(part, JM_PART_MAGIC, strlen(JM_PART_MAGIC));
    for (char *at = part; (at = memmem(at, end - at, text, strlen(text))); at++)
        count++;
    return count;
}

static void everything_is_salvaged_once(void **state)
{
    struct journal journal;

    assert_int_equal(journal_open(&journal, dir_fd), 0);
    commit(&journal, "step-0", "step-1");
    commit(&journal, "step-1", "step-2");
    assert_int_equal(
        salvaged("step-0") * salvaged("step-1") * salvaged("step-2"), 1);

    /* As if killed while writing the second checkpoint. */
    assert_int_equal(ftruncate(journal.checkpoint_fds[0], 40), 0);
    assert_int_equal(salvaged("running=step-1"), 1);
    assert_int_equal(salvaged("ended=step-1") + salvaged("step-2"), 0);

    /* As after a power cut. */
    assert_int_equal(ftruncate(journal.log_fd, 20), 0);
    assert_int_equal(salvaged("step-0"), 0);
    assert_int_equal(salvaged("step-1"), 1);
    journal_close(&journal);
}

static void a_log_that_was_cut_keeps_its_whole_records(void **state)
{
    struct journal journal;

    assert_int_equal(journal_open(&journal, dir_fd), 0);
    commit(&journal, "step-0", "step-1");
    commit(&journal, "step-1", "step-2");
    assert_int_equal(ftruncate(journal.log_fd, journal.log_bytes - 1), 0);
    assert_int_equal(salvaged("ended=step-0"), 1);
    assert_int_equal(salvaged("ended=step-1"), 0);
    assert_int_equal(salvaged("running=step-2"), 1);
    journal_close(&journal);
}

static void a_large_part_is_extended_in_place(void **state)
{
    enum {
        SIZE = 3 << 20
    };
    static uint32_t log[SIZE / 4];
    static char part[SIZE + 4];
    struct part_source source = {
        .log_fd = openat(dir_fd, "log", O_RDWR | O_CREAT, 0600),
        .log_bytes = 2 << 20};
    int fd;

    for (uint32_t i = 0; i < SIZE / 4; i++)
        log[i] = i;
    assert_int_equal(files_write_at(source.log_fd, log, SIZE, 0), 0);
    records_add_bytes(&source.rest, "rest", 4);
    assert_int_equal(part_file_write(dir_fd, "n1", &source), 0);
    fd = openat(dir_fd, "n1.part", O_RDONLY);
    source.log_bytes = SIZE;
    assert_int_equal(part_file_write(dir_fd, "n1", &source), 0);
    assert_int_equal(files_read_at(fd, part, sizeof(part), 0), 0);
    assert_memory_equal(part, log, SIZE);
    assert_memory_equal(part + SIZE, "rest", 4);
    records_release(&source.rest);
    close(source.log_fd);
    close(fd);
}

static void one_node_is_last(void **state)
{
    assert_false(roll_sign_last(dir_fd, "step", "n1", 3));
    assert_false(roll_sign_last(dir_fd, "step", "n1", 3));
    assert_false(roll_sign_last(dir_fd, "step", "n3", 3));
    assert_true(roll_sign_last(dir_fd, "step", "n2", 3));

    assert_int_equal(roll_sign(dir_fd, "job", "n1"), 0);
    assert_int_equal(roll_sign(dir_fd, "job", "n2"), 0);
    assert_false(roll_leave_last(dir_fd, "job", "n2"));
    assert_true(roll_leave_last(dir_fd, "job", "n1"));
    assert_false(roll_leave_last(dir_fd, "job", "n1"));
}

#define IN_DIRECTORY(test)                                                     \
    cmocka_unit_test_setup_teardown(test, make_directory, remove_directory)

static void closing_from_a_descriptor_spares_those_below(void **state)
{
    const int first = 200;

    for (int fd = first - 1; fd < first + 300; fd++)
        assert_int_equal(dup2(STDERR_FILENO, fd), fd);
    assert_int_equal(files_close_from(first), 0);
    for (int fd = first; fd < first + 300; fd++)
        assert_int_equal(fcntl(fd, F_GETFD), -1);
    assert_int_equal(close(first - 1), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closing_from_a_descriptor_spares_those_below),
        IN_DIRECTORY(everything_is_salvaged_once),
        IN_DIRECTORY(a_log_that_was_cut_keeps_its_whole_records),
        IN_DIRECTORY(a_large_part_is_extended_in_place),
        IN_DIRECTORY(one_node_is_last),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
