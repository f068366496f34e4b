/* The merge against damaged parts, full disks and other merges. */
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <zlib.h>

#include "agg/merge/merge.h"
#include "common/temp_file.h"
#include "tests/parts/synthetic.h"
#include "tests/unit/report_fixture.h"

static const struct synthetic_job small = {2, 2, 4, 11, 4};
static char warning[1024];
static int unknown_count; /* of the warnings of a later release's data */

static void keep_warning(const char *text, void *context)
{
    (void)context;
    if (strstr(text, "is unknown to this release"))
        unknown_count++;
    else
        snprintf(warning, sizeof(warning), "%s", text);
}

static enum merge_result merge_to(const char *output)
{
    struct merge_request request = {(const char *[]){"p"}, 1, output,
                                    keep_warning};

    warning[0] = '\0';
    unknown_count = 0;
    return merge_parts(&request, &error);
}

static void generate(const struct synthetic_job *job)
{
    assert_int_equal(synthetic_directory(job, "p"), 0);
}

static size_t temp_file_count(void)
{
    glob_t found = {0};
    size_t count = glob(".*.tmp", 0, NULL, &found) == 0 ? found.gl_pathc : 0;

    globfree(&found);
    return count;
}

static uLong checksum(const char *path)
{
    FILE *file = fopen(path, "re");
    unsigned char block[4096];
    uLong crc = 0;
    size_t size;

    assert_non_null(file);
    while (!feof(file) && !ferror(file)
           && (size = fread(block, 1, sizeof(block), file)))
        crc = crc32_z(crc, block, size);
    fclose(file);
    return crc;
}

static pid_t start_child(void)
{
    pid_t pid;

    fflush(NULL);
    pid = fork();
    assert_true(pid >= 0);
    return pid;
}

static void assert_succeeds(pid_t child)
{
    int status;

    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void a_damaged_part_counts_up_to_the_damage(void **state)
{
    struct records part = {0};

    (void)state;
    generate(&small);
    for (int cut = 0; cut < 2; cut++) {
        synthetic_part(&part, &small, 1);
        if (cut)
            part.size--;
        else
            part.data[part.size - 1] ^= 1;
        synthetic_save(&part, "p/n2.part");
        records_release(&part);
        assert_int_equal(merge_to("r.h5"), MERGE_DONE);
        assert_contains(warning, "p/n2.part is truncated or damaged");
        assert_false(open_report("r.h5")->complete);
        rows_of(REPORT_RANKS, 4);
    }
}

static void a_foreign_part_is_named_and_skipped(void **state)
{
    struct records part = {0};

    (void)state;
    generate(&small);
    assert_int_equal(mkfifo("p/x.part", 0600), 0);
    assert_int_equal(merge_to("r.h5"), MERGE_DONE);
    assert_contains(warning,
                    "p/x.part was skipped: it is not a Joulemark part");
    assert_false(open_report("r.h5")->complete);
    unlink("p/x.part");

    synthetic_part(&part, &small, 1);
    ((struct jm_part_header *)part.data)->version++;
    synthetic_save(&part, "p/n2.part");
    records_release(&part);
    unlink("p/n1.part");
    assert_int_equal(merge_to("r.h5"), MERGE_FAILED);
    assert_contains(warning, "newer Joulemark");
    assert_contains(error.text, "no usable part");
}

static void parts_of_two_jobs_are_refused(void **state)
{
    struct records part = {0};

    (void)state;
    generate(&small);
    records_add_part_header(&part);
    records_add(&part, JM_RECORD_JOB, NULL, 0, 0);
    records_add_attribute(&part, JM_KEY_NODE, "n3");
    records_add_attribute(&part, JM_KEY_JOB_ID, "7");
    synthetic_save(&part, "p/n3.part");
    records_release(&part);
    assert_int_equal(merge_to("r.h5"), MERGE_FAILED);
    assert_contains(error.text, "different jobs");
    assert_int_equal(access("r.h5", F_OK), -1);
}

/* Keeps the checksums right, as a job that forges its part would. */
static void scramble(struct records *part, unsigned short *seed)
{
    struct jm_record_header header;

    for (size_t at = sizeof(struct jm_part_header); at < part->size;) {
        unsigned char *rows = part->data + at + sizeof(header);
        size_t size;

        memcpy(&header, part->data + at, sizeof(header));
        size = (size_t)header.row_size * header.row_count;
        for (size_t i = 0; header.type != JM_RECORD_ATTRIBUTES && i < size; i++)
            if (nrand48(seed) % 8 == 0)
                rows[i] =
                    (unsigned char)(nrand48(seed) % 2 ? 0xff : nrand48(seed));
        header.crc32 =
            (uint32_t)crc32_z(crc32_z(0, (Bytef *)&header,
                                      offsetof(struct jm_record_header, crc32)),
                              rows, size);
        memcpy(part->data + at, &header, sizeof(header));
        at += sizeof(header) + size;
    }
}

static void any_values_give_a_valid_report(void **state)
{
    unsigned short seed[3] = {1, 2, 3};
    struct synthetic_job job = {40, 4, 6, 5, 2};
    struct records part = {0};
    char path[32];

    (void)state;
    mkdir("p", 0700);
    for (int round = 0; round < 10; round++) {
        for (int node = 0; node < job.node_count; node++) {
            synthetic_part(&part, &job, node);
            scramble(&part, seed);
            snprintf(path, sizeof(path), "p/%d.part", node);
            synthetic_save(&part, path);
            records_release(&part);
        }
        assert_int_equal(merge_to("r.h5"), MERGE_DONE);
        assert_string_equal(warning, "");
        /* Many meters now have unknown kinds, which is said once. */
        assert_int_equal(unknown_count, 1);
        open_report("r.h5");
        for (enum report_table table = 0; table < REPORT_TABLE_COUNT; table++)
            assert_non_null(report_rows(report, table, &error));
    }
}

static void a_full_disk_leaves_the_old_report(void **state)
{
    struct stat whole;
    uLong before;

    (void)state;
    generate(&(struct synthetic_job){3, 128, 16, 101, 64});
    assert_int_equal(merge_to("r.h5"), MERGE_DONE);
    before = checksum("r.h5");
    stat("r.h5", &whole);
    for (rlim_t tenths = 0; tenths <= 10; tenths++) {
        rlim_t bytes = ((rlim_t)whole.st_size - 1) * tenths / 10;
        pid_t child = start_child();

        if (child == 0) {
            signal(SIGXFSZ, SIG_IGN);
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes});
            exit(merge_to("r.h5") != MERGE_CANNOT_WRITE
                 || !strstr(error.text, "make room"));
        }
        assert_succeeds(child);
        assert_int_equal(checksum("r.h5"), before);
        assert_int_equal(temp_file_count(), 0);
    }
}

static void a_bad_output_is_told_apart(void **state)
{
    (void)state;
    generate(&small);
    assert_int_equal(merge_to("absent/r.h5"), MERGE_CANNOT_WRITE);
    assert_contains(error.text, "absent/r.h5: No such file");
    mkfifo("fifo", 0600);
    assert_int_equal(merge_to("fifo"), MERGE_CANNOT_WRITE);
    assert_int_equal(merge_to("p/n1.part"), MERGE_FAILED);
}

static void merges_at_once_give_the_same_bytes(void **state)
{
    pid_t children[4];

    (void)state;
    generate(&small);
    for (size_t i = 0; i < JM_COUNT(children); i++) {
        children[i] = start_child();
        if (children[i] == 0)
            exit(merge_to("r.h5") != MERGE_DONE);
    }
    for (size_t i = 0; i < JM_COUNT(children); i++)
        assert_succeeds(children[i]);
    assert_int_equal(merge_to("alone.h5"), MERGE_DONE);
    assert_int_equal(checksum("r.h5"), checksum("alone.h5"));
    assert_int_equal(temp_file_count(), 0);
}

static void only_abandoned_temp_files_are_removed(void **state)
{
    mode_t old_mask = umask(027);
    struct temp_file other;
    struct stat status;

    (void)state;
    generate(&small);
    assert_int_equal(temp_file_create(&other, "r.h5"), 0);
    assert_int_equal(merge_to("r.h5"), MERGE_DONE);
    assert_int_equal(temp_file_count(), 1);
    close(other.fd);
    assert_int_equal(merge_to("r.h5"), MERGE_DONE);
    assert_int_equal(temp_file_count(), 0);
    stat("r.h5", &status);
    assert_int_equal(status.st_mode & 0777, 0640);
    umask(old_mask);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_damaged_part_counts_up_to_the_damage),
        SCRATCH_TEST(a_foreign_part_is_named_and_skipped),
        SCRATCH_TEST(parts_of_two_jobs_are_refused),
        SCRATCH_TEST(any_values_give_a_valid_report),
        SCRATCH_TEST(a_full_disk_leaves_the_old_report),
        SCRATCH_TEST(a_bad_output_is_told_apart),
        SCRATCH_TEST(merges_at_once_give_the_same_bytes),
        SCRATCH_TEST(only_abandoned_temp_files_are_removed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
