#include "agg/analysis/charge.h"
#include "tests/unit/report_fixture.h"

static struct charge_meter meter(enum jm_domain domain, double joules,
                                 double measured_s)
{
    return (struct charge_meter){.row = {.domain = domain,
                                         .channel = JM_NONE,
                                         .total = joules,
                                         .measured_s = measured_s}};
}

static void a_part_is_never_added_to_its_whole(void **state)
{
    struct charge_meter meters[] = {
        meter(JM_DOMAIN_PACKAGE, 100, 10), meter(JM_DOMAIN_CORE, 70, 10),
        meter(JM_DOMAIN_DRAM, 20, 10),     meter(JM_DOMAIN_GPU, 300, 10),
        meter(JM_DOMAIN_PACKAGE, 9e9, 10), meter(JM_DOMAIN_NODE, 500, 10),
    };
    unsigned domains = 0;
    char covers[64];

    (void)state;
    meters[4].row.kind = JM_METER_READ_BYTES;
    assert_near(charge_node(meters, 5, 10, &domains).joules, 420);
    charge_name_domains(domains, covers, sizeof(covers));
    assert_string_equal(covers, "package+dram+gpu");
    assert_near(charge_node(meters, 6, 10, &domains).joules, 500);
    assert_false(meters[0].row.in_total);
    charge_name_domains(domains, covers, sizeof(covers));
    assert_string_equal(covers, "node or package+dram+gpu");
    meters[5].row.total = NAN;
    assert_near(charge_node(meters, 6, 10, &domains).joules, 420);
}

static void a_job_never_pays_for_a_neighbours_unread_gpu(void **state)
{
    struct charge_meter meters[] = {
        meter(JM_DOMAIN_NODE, 900, 10), meter(JM_DOMAIN_PACKAGE, 100, 10),
        meter(JM_DOMAIN_GPU, 300, 6),   meter(JM_DOMAIN_GPU, NAN, NAN),
        meter(JM_DOMAIN_NODE, 10, 10),
    };
    unsigned domains = 0;

    (void)state;
    meters[3].foreign = true;
    meters[4].row.kind = JM_METER_SHARED;
    assert_near(charge_node(meters, 4, 10, &domains).joules, 900);
    assert_near(charge_node(meters, 5, 10, &domains).joules, 400);
    assert_true(charge_node(meters, 5, 10, &domains).partial);
    meters[2].prolog_s = 4;
    assert_false(charge_node(meters, 5, 10, &domains).partial);
}

static void gaps_make_a_total_partial(void **state)
{
    struct charge_meter meters[] = {meter(JM_DOMAIN_PACKAGE, 100, 10),
                                    meter(JM_DOMAIN_PACKAGE, NAN, NAN)};
    struct report_node nodes[2];
    unsigned domains = 0;

    (void)state;
    assert_false(charge_node(meters, 1, 10, &domains).partial);
    assert_true(charge_node(meters, 1, 12, &domains).partial);
    assert_true(charge_node(meters, 2, 10, &domains).partial);
    nodes[0].energy = charge_node(meters, 1, 10, &domains);
    nodes[1].energy = charge_node(meters, 0, 10, &domains);
    assert_false(charge_sum_nodes(nodes, 1, 1).partial);
    assert_true(charge_sum_nodes(nodes, 1, 2).partial);
    assert_true(charge_sum_nodes(nodes, 2, 2).partial);
    assert_near(charge_sum_nodes(nodes, 2, 2).joules, 100);
    assert_true(isnan(charge_sum_nodes(&nodes[1], 1, 1).joules));
}

static void overlapping_steps_count_once(void **state)
{
    /* 10 W for 10 s, then 20 W. */
    struct charge_point points[] = {{0, 0, 0}, {10, 100, 10}, {20, 300, 20}};
    struct array curve = {points, 3, 3};
    struct charge_step steps[] = {
        {0, 20, 20, .background = true},
        {2, 12, 30},
        {8, 16, 8},
        {30, 40, 10},
    };

    (void)state;
    assert_int_equal(charge_spread_steps(&curve, steps, JM_COUNT(steps)), 0);
    assert_near(steps[0].joules, 20 + 80);
    assert_near(steps[1].joules, 60 + 60 * 0.75);
    assert_near(steps[2].joules, 60 * 0.25 + 80);
    assert_true(isnan(steps[3].joules));
}

static struct charge_meter line(enum jm_meter_kind kind, enum jm_domain domain,
                                double total)
{
    struct charge_meter made = meter(domain, total, 10);

    made.row.kind = kind;
    return made;
}

static void others_and_their_gpus_are_not_charged(void **state)
{
    struct charge_meter meters[] = {
        meter(JM_DOMAIN_PACKAGE, 100, 10),
        meter(JM_DOMAIN_GPU, 300, 10),
        meter(JM_DOMAIN_NODE, 500, 10),
        line(JM_METER_SHARED, JM_DOMAIN_NODE, 4),
        line(JM_METER_IDLE_ENERGY, JM_DOMAIN_NODE, 30),
        line(JM_METER_OTHERS_ENERGY, JM_DOMAIN_NODE, 50),
    };
    struct report_energy energy;
    unsigned domains = 0;

    (void)state;
    meters[1].foreign = true;
    assert_near(charge_node(meters, 2, 10, &domains).joules, 100);
    assert_near(meters[1].row.others_j, 300);
    /* Alone, and given no GPU, it has the node's whole meter. */
    energy = charge_node(meters, 3, 10, &domains);
    assert_near(energy.joules, 500);
    assert_int_equal(energy.quality, JM_QUALITY_MEASURED);
    energy = charge_node(meters, 6, 10, &domains);
    assert_near(energy.joules, 120);
    assert_int_equal(energy.quality, JM_QUALITY_ESTIMATED);
    assert_near(meters[2].row.idle_j, 30);
    assert_near(meters[2].row.others_j, 350);
    meters[0].row.domain = JM_DOMAIN_GPU;
    assert_near(charge_node(meters, 3, 10, &domains).joules, 200);
}

static void a_phase_pays_for_the_power_of_its_time(void **state)
{
    struct charge_phase life = {JM_NONE, 10, 1, 10, 1000, .joules = 500};
    struct charge_phase phases[] = {
        {JM_NONE, 8, .traced_s = 4, 200},
        {0, 4, 2, 4, 600},
    };

    (void)state;
    assert_int_equal(charge_spread_phases(&life, phases, 2), 0);
    assert_near(phases[0].joules, 100 + 300);
    assert_near(phases[1].joules, 300);
    assert_near(phases[0].mpi_j, 150);
    assert_near(life.mpi_j, 150 + 50);
    phases[0].traced_s = phases[1].traced_s = 1;
    assert_int_equal(charge_spread_phases(&life, phases, 2), 0);
    assert_near(phases[1].joules, 200);
}

#define ROUNDS 500
#define ITEMS 12
#define EPSILON 1e-6

static void random_steps_share_out_the_charge(void **state)
{
    unsigned short seed[3] = {4, 5, 6};

    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        struct charge_point all[ITEMS] = {{0}}, others[ITEMS] = {{0}};
        struct charge_meter meters[2];
        struct charge_step steps[ITEMS] = {{0, ITEMS, .background = true}};
        struct array curve = {0};
        unsigned domains = 0;
        double joules, sum_j = 0;

        for (int i = 1; i < ITEMS; i++) {
            double gain_j = 100 * erand48(seed);

            all[i] = (struct charge_point){i, all[i - 1].total + gain_j};
            others[i] = (struct charge_point){
                i, others[i - 1].total + 1.2 * gain_j * erand48(seed)};
            steps[i] = (struct charge_step){
                ITEMS * erand48(seed), ITEMS * erand48(seed), erand48(seed)};
        }
        meters[0] = meter(JM_DOMAIN_PACKAGE, all[ITEMS - 1].total, ITEMS);
        meters[1] = line(JM_METER_OTHERS_ENERGY, JM_DOMAIN_PACKAGE,
                         others[ITEMS - 1].total);
        meters[0].points = (struct array){all, ITEMS, ITEMS};
        meters[1].points = (struct array){others, ITEMS, ITEMS};
        joules = charge_node(meters, 2, ITEMS, &domains).joules;
        assert_near(joules + meters[0].row.others_j, meters[0].row.total);
        assert_int_equal(charge_trace(meters, 2, joules, &curve), 0);
        assert_int_equal(charge_spread_steps(&curve, steps, ITEMS), 0);
        for (int i = 0; i < ITEMS; i++)
            sum_j += isnan(steps[i].joules) ? 0 : steps[i].joules;
        assert_near(sum_j, joules);
        array_release(&curve);
    }
}

/* The times are as a hostile segment may give them: children can outlast
 * parents.
 */
static void random_phases_stay_within_their_rank(void **state)
{
    unsigned short seed[3] = {7, 8, 9};

    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        struct charge_phase life = {JM_NONE, 10,  erand48(seed),
                                    10,      900, .joules = 100};
        struct charge_phase phases[ITEMS];
        double left_j[ITEMS + 1] = {life.joules};

        for (int i = 0; i < ITEMS; i++) {
            phases[i] = (struct charge_phase){
                .parent = (int32_t)(nrand48(seed) % (i + 1)) - 1};
            phases[i].time_s = 4 * erand48(seed);
            phases[i].own_mpi_s = 2 * erand48(seed);
            phases[i].traced_s = 2 * erand48(seed);
            phases[i].traced_j = 300 * erand48(seed);
        }
        assert_int_equal(charge_spread_phases(&life, phases, ITEMS), 0);
        for (int i = 0; i < ITEMS; i++) {
            left_j[i + 1] = phases[i].joules;
            left_j[phases[i].parent + 1] -= phases[i].joules;
            assert_true(phases[i].mpi_j >= 0
                        && phases[i].mpi_j <= phases[i].joules + EPSILON);
        }
        for (int i = 0; i <= ITEMS; i++)
            assert_true(left_j[i] >= -EPSILON);
        assert_true(life.mpi_j <= life.joules + EPSILON);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_part_is_never_added_to_its_whole),
        cmocka_unit_test(a_job_never_pays_for_a_neighbours_unread_gpu),
        cmocka_unit_test(gaps_make_a_total_partial),
        cmocka_unit_test(overlapping_steps_count_once),
        cmocka_unit_test(others_and_their_gpus_are_not_charged),
        cmocka_unit_test(a_phase_pays_for_the_power_of_its_time),
        cmocka_unit_test(random_steps_share_out_the_charge),
        cmocka_unit_test(random_phases_stay_within_their_rank),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
