/* The writer and the reader, and files that are not what they should be. */
#include <hdf5.h>
#include <sys/stat.h>

#include "agg/report/columns.h"
#include "agg/report/writer.h"
#include "tests/unit/report_fixture.h"

#define RANKS 20000 /* more than a chunk */

static void add_blank(struct writer *writer, enum report_table table)
{
    void *row = malloc(column_tables[table].row_size);

    column_clear_row(table, row);
    writer_add(writer, table, row);
    free(row);
}

/* Rank i has i % 3 peers. */
static void write_sample(int32_t node_row)
{
    struct writer *writer = writer_open("r.h5");
    struct report_rank rank;

    assert_non_null(writer);
    add_blank(writer, REPORT_JOB);
    add_blank(writer, REPORT_NODES);
    column_clear_row(REPORT_RANKS, &rank);
    for (int i = 0; i < RANKS; i++) {
        const char *text = i % 2 ? "0-3,8" : "é";

        rank.node_row = node_row;
        rank.rank = rank.binding_row = i;
        rank.cpu_s = i / 4.0;
        rank.finalized = i % 2;
        rank.ending.state = i % 4;
        writer_add(writer, REPORT_RANKS, &rank);
        writer_add(writer, REPORT_BINDINGS, &(struct report_binding){text});
        for (int peer = 0; peer < i % 3; peer++)
            writer_add(writer, REPORT_PEERS,
                       &(struct report_peer){i, peer, 1, INT64_MAX});
    }
    assert_int_equal(writer_close(writer), 0);
}

static hid_t edit_without(const char *path)
{
    hid_t file = H5Fopen("r.h5", H5F_ACC_RDWR, H5P_DEFAULT);

    assert_true(H5Ldelete(file, path, H5P_DEFAULT) >= 0);
    return file;
}

static void assert_refused(const char *path, const char *cause)
{
    assert_null(report_open(path, &error));
    assert_contains(error.text, path);
    assert_contains(error.text, cause);
}

static void rows_come_back(void **state)
{
    const struct report_binding *bindings;
    const struct report_rank *ranks;

    (void)state;
    write_sample(0);
    assert_int_equal(open_report("r.h5")->job_id, JM_NONE);
    ranks = rows_of(REPORT_RANKS, RANKS);
    bindings = rows_of(REPORT_BINDINGS, RANKS);
    for (int i = 0; i < RANKS; i++) {
        assert_int_equal(ranks[i].rank, i);
        assert_near(ranks[i].cpu_s, i / 4.0);
        assert_true(isnan(ranks[i].mpi_s));
        assert_int_equal(ranks[i].finalized, i % 2);
        assert_int_equal(ranks[i].ending.state, i % 4);
        assert_string_equal(bindings[i].cpu_list, i % 2 ? "0-3,8" : "é");
    }
    rows_of(REPORT_SPANS, 0);
}

static void one_ranks_rows_are_found(void **state)
{
    struct report_peer peers[2];
    size_t first, count;

    (void)state;
    write_sample(0);
    open_report("r.h5");
    for (int rank = 0; rank < RANKS; rank += 97) {
        assert_int_equal(
            report_find(report, REPORT_PEERS, rank, &first, &count, &error), 0);
        assert_int_equal(count, rank % 3);
        assert_int_equal(
            report_read(report, REPORT_PEERS, first, count, peers, &error), 0);
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(peers[i].rank_row, rank);
            assert_int_equal(peers[i].bytes, INT64_MAX);
        }
    }
    assert_int_equal(report_read(report, REPORT_PEERS, RANKS, 2, peers, &error),
                     -1);
}

static void an_absent_column_is_missing(void **state)
{
    const struct report_rank *ranks;

    (void)state;
    write_sample(0);
    H5Fclose(edit_without("/ranks/cpu_s"));
    open_report("r.h5");
    ranks = rows_of(REPORT_RANKS, RANKS);
    assert_true(isnan(ranks[7].cpu_s));
    assert_int_equal(ranks[7].rank, 7);
}

static void an_index_outside_its_table_is_refused(void **state)
{
    (void)state;
    for (int32_t node_row = -1; node_row <= 1; node_row += 2) {
        write_sample(node_row);
        open_report("r.h5");
        assert_null(report_rows(report, REPORT_RANKS, &error));
        assert_contains(error.text, "damaged at /ranks/node_row");
        report_close(report);
        report = NULL;
    }
}

static void a_link_to_another_file_is_refused(void **state)
{
    hid_t file;

    (void)state;
    write_sample(0);
    rename("r.h5", "other.h5");
    write_sample(0);
    file = edit_without("/nodes");
    H5Lcreate_external("other.h5", "/nodes", file, "nodes", H5P_DEFAULT,
                       H5P_DEFAULT);
    H5Fclose(file);
    assert_refused("r.h5", "damaged at /nodes");
}

static void a_length_beyond_the_file_is_refused(void **state)
{
    hid_t file, dataset;

    (void)state;
    write_sample(0);
    file = H5Fopen("r.h5", H5F_ACC_RDWR, H5P_DEFAULT);
    dataset = H5Dopen2(file, "/ranks/node_row", H5P_DEFAULT);
    assert_true(H5Dset_extent(dataset, &(hsize_t){INT32_MAX}) >= 0);
    H5Dclose(dataset);
    H5Fclose(file);
    assert_refused("r.h5", "damaged at /ranks");
}

static void other_files_get_one_clear_line(void **state)
{
    hid_t file, attribute;

    (void)state;
    assert_refused("absent.h5", "No such file");
    assert_int_equal(errno, ENOENT);
    mkfifo("fifo.h5", 0600);
    assert_refused("fifo.h5", "not a Joulemark report");
    H5Fclose(H5Fcreate("foreign.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    assert_refused("foreign.h5", "HDF5 file but not a Joulemark report");

    write_sample(0);
    file = H5Fopen("r.h5", H5F_ACC_RDWR, H5P_DEFAULT);
    attribute = H5Aopen(file, "format_version", H5P_DEFAULT);
    H5Awrite(attribute, H5T_NATIVE_INT, &(int){REPORT_VERSION + 1});
    H5Aclose(attribute);
    H5Fclose(file);
    assert_refused("r.h5", "use a newer Joulemark");
    assert_int_equal(truncate("r.h5", 5000), 0);
    assert_refused("r.h5", "truncated");
}

/* A field without a column would silently never be stored. */
static void columns_cover_their_rows(void **state)
{
    (void)state;
    for (size_t table = 0; table < REPORT_TABLE_COUNT; table++) {
        const struct column_table *layout = &column_tables[table];
        char uses[512] = {0};
        size_t gap = 0;

        for (size_t i = 0; i < layout->column_count; i++)
            for (size_t byte = 0;
                 byte < column_field_size(layout->columns[i].type); byte++)
                assert_int_equal(uses[layout->columns[i].offset + byte]++, 0);
        for (size_t byte = 0; byte < layout->row_size; byte++) {
            gap = uses[byte] ? 0 : gap + 1;
            assert_true(gap < sizeof(double));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(rows_come_back),
        SCRATCH_TEST(one_ranks_rows_are_found),
        SCRATCH_TEST(an_absent_column_is_missing),
        SCRATCH_TEST(an_index_outside_its_table_is_refused),
        SCRATCH_TEST(a_link_to_another_file_is_refused),
        SCRATCH_TEST(a_length_beyond_the_file_is_refused),
        SCRATCH_TEST(other_files_get_one_clear_line),
        cmocka_unit_test(columns_cover_their_rows),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
