/* The journal and the job's file, each in a scratch directory. */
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
#include "spank/collector/spool/journal.h"
#include "spank/collector/spool/spool.h"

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

static void a_shorter_job_replaces_a_longer_one(void **state)
{
    const struct spool spool = {.fd = dir_fd};
    static struct job saved = {.facts = {.id = 7, .name = "a=b\n\xff"},
                               .end_time_s = 1798000000.123456,
                               .delivered = {[JOB_FOR_SITE] = true}};
    static struct job loaded;

    memset(saved.output, 'x', sizeof(saved.output) - 1);
    assert_int_equal(spool_save_job(&spool, &saved), 0);
    memset(saved.output, 0, sizeof(saved.output));
    assert_int_equal(spool_save_job(&spool, &saved), 0);
    assert_int_equal(spool_load_job(&spool, &loaded), 0);
    assert_memory_equal(&loaded, &saved, sizeof(saved));
}

static void a_job_of_a_later_release_is_read(void **state)
{
    static const char text[] = "id=7\0colour=red\0uid=4000\0";
    static struct job job;

    assert_int_equal(job_read(&job, &(struct byte_span){text, sizeof(text)}),
                     0);
    assert_int_equal(job.facts.id, 7);
    assert_int_equal(job.facts.uid, 4000);
    assert_int_equal(
        job_read(&job, &(struct byte_span){text, sizeof(text) - 1}), -1);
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
        IN_DIRECTORY(a_shorter_job_replaces_a_longer_one),
        cmocka_unit_test(a_job_of_a_later_release_is_read),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
