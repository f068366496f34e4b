#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "agg/cli/digest.h"

static struct report_rank make_rank(int32_t world, double compute_s,
                                    double mpi_s)
{
    return (struct report_rank){.world_row = world,
                                .elapsed_s = compute_s + mpi_s,
                                .compute_s = compute_s,
                                .mpi_s = mpi_s};
}

static void names_only_a_rank_that_is_waited_for(void **state)
{
    static const struct {
        double compute_s[2];
        double mpi_s[2];
        bool second_lags;
    } cases[] = {
        {{5, 10}, {5, 0}, true},
        {{9.8, 10}, {0.2, 0}, false},     /* balanced */
        {{5, 10}, {0, 0}, false},         /* the first just ended early */
        {{0.01, 0.02}, {0.01, 0}, false}, /* too short to tell */
        {{1, 2}, {99, 98}, false},        /* small beside communication */
        {{NAN, 10}, {NAN, 0}, false},
    };

    (void)state;
    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        struct report_rank ranks[] = {
            make_rank(0, cases[i].compute_s[0], cases[i].mpi_s[0]),
            make_rank(0, cases[i].compute_s[1], cases[i].mpi_s[1]),
        };

        assert_ptr_equal(jm_digest_laggard(ranks, 2, 1).rank,
                         cases[i].second_lags ? &ranks[1] : NULL);
    }
}

static void compares_ranks_within_their_world(void **state)
{
    struct report_rank ranks[] = {
        make_rank(0, 100, 1), make_rank(0, 100, 1),       make_rank(1, 8, 0),
        make_rank(1, 2, 6),   make_rank(JM_NONE, 500, 0), make_rank(1, 4, 4),
    };
    struct jm_laggard laggard = jm_digest_laggard(ranks, JM_COUNT(ranks), 2);

    (void)state;
    assert_ptr_equal(laggard.rank, &ranks[2]);
    assert_float_equal(laggard.others_compute_s, 3, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_only_a_rank_that_is_waited_for),
        cmocka_unit_test(compares_ranks_within_their_world),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
