/* From what Slurm and the ranks say to the job's state. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <signal.h>
#include <sys/wait.h>

#include "agg/merge/ending.h"
#include "spank/protocol/job_status.h"

static void the_controller_says_how_an_attempt_ended(void **state)
{
    static const struct {
        struct job_status status;
        const char *ending;
    } cases[] = {
        {{"RUNNING"}, ""},
        {{"SUSPENDED"}, ""},
        {{"CANCELLED", true}, "CANCELLED"},
        {{"TIMEOUT", true}, "TIMEOUT"},
        {{"PENDING", true}, "REQUEUED"},
        {{"RUNNING", false, 1}, "REQUEUED"},
        {{"COMPLETED", false, 1}, "REQUEUED"},
        {{"NODE_FAIL"}, "NODE_FAIL"},
    };

    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        const char *ending = job_status_ending(&cases[i].status, 0);

        assert_string_equal(ending ? ending : "", cases[i].ending);
    }
}

struct fate {
    int32_t wait_status;
    double end_time_s;
    const char *last_call;
    double peak_rss_bytes; /* against a limit of 100 */
};

/* Of a failed step of two ranks. */
static struct report_job settle(const char *slurm_state, struct fate first,
                                struct fate second)
{
    const struct fate fates[] = {first, second};
    struct report_job job = {.ending.state = REPORT_STATE_FAILED,
                             .failed_rank_row = JM_NONE};
    struct post_mortem post_mortem = {0};

    post_mortem_add_state(&post_mortem, slurm_state);
    for (int32_t i = 0; i < 2; i++) {
        struct jm_task task = {.flags = JM_TASK_ENDED,
                               .end_time_s = fates[i].end_time_s};
        struct report_rank row = {
            .ending = ending_of_status(fates[i].wait_status, false),
            .peak_rss_bytes = fates[i].peak_rss_bytes};

        post_mortem_add_rank(
            &post_mortem,
            &(struct post_mortem_rank){&row, i, &task, fates[i].last_call,
                                       REPORT_STATE_FAILED, 100});
    }
    post_mortem_settle_job(&post_mortem, &job);
    return job;
}

static void the_first_rank_to_fail_is_named(void **state)
{
    const struct fate killed = {SIGKILL, 5};

    assert_int_equal(
        settle("", killed, (struct fate){W_EXITCODE(3, 0), 4}).failed_rank_row,
        1);
    assert_int_equal(settle("", killed, (struct fate){SIGKILL, 6, "MPI_Abort"})
                         .failed_rank_row,
                     1);
    assert_int_equal(
        settle("", (struct fate){JM_NONE, 2}, (struct fate){JM_NONE, 1})
            .failed_rank_row,
        1);
    assert_int_equal(
        settle("CANCELLED", killed, (struct fate){SIGSEGV, 1}).failed_rank_row,
        1);
    assert_int_equal(settle("TIMEOUT", killed, killed).failed_rank_row,
                     JM_NONE);
}

static void a_rank_killed_over_its_limit_is_out_of_memory(void **state)
{
    const struct fate over = {SIGKILL, 1, NULL, 101},
                      under = {SIGKILL, 2, NULL, 99};

    assert_int_equal(settle("CANCELLED", over, under).ending.state,
                     REPORT_STATE_OUT_OF_MEMORY);
    assert_int_equal(settle("CANCELLED", under, under).ending.state,
                     REPORT_STATE_CANCELLED);
    assert_int_equal(settle("TIMEOUT", over, under).ending.state,
                     REPORT_STATE_TIMEOUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_controller_says_how_an_attempt_ended),
        cmocka_unit_test(the_first_rank_to_fail_is_named),
        cmocka_unit_test(a_rank_killed_over_its_limit_is_out_of_memory),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
