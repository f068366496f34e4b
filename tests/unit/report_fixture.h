/* A scratch directory to work in, for the tests of the merge and the report. */
#ifndef TESTS_UNIT_REPORT_FIXTURE_H
#define TESTS_UNIT_REPORT_FIXTURE_H

#include <ftw.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "agg/report/reader.h"

/* Unlike cmocka's own, this fails on NaN. */
#define assert_near(value, expected)                                           \
    assert_true(fabs((double)(value) - (expected)) < 1e-6)
#define assert_contains(text, part)                                            \
    assert_string_equal(strstr(text, part) ? (part) : (text), part)
#define SCRATCH_TEST(name)                                                     \
    cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)

static struct jm_error error;
static struct report *report;

static inline int enter_scratch(void **state)
{
    const char *parent = getenv("TMPDIR");
    char *path;

    if (asprintf(&path, "%s/joulemark-test.XXXXXX", parent ? parent : "/tmp")
        < 0)
        return -1;
    *state = path;
    return mkdtemp(path) ? chdir(path) : -1;
}

static inline int remove_entry(const char *path, const struct stat *status,
                               int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

static inline int leave_scratch(void **state)
{
    int status =
        chdir("/") | nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

    report_close(report);
    report = NULL;
    free(*state);
    return status;
}

static inline const struct report_job *open_report(const char *path)
{
    report_close(report);
    report = report_open(path, &error);
    assert_string_equal(report ? "" : error.text, "");
    return report_job(report);
}

static inline const void *rows_of(enum report_table table, size_t count)
{
    const void *rows = report_rows(report, table, &error);

    assert_string_equal(rows ? "" : error.text, "");
    assert_int_equal(report_count(report, table), count);
    return rows;
}

#endif
