#include "agg/analysis/ledger.h"
#include "tests/unit/report_fixture.h"

static struct ledger_meter meter(enum jm_domain domain, double joules,
                                 double measured_s)
{
    return (struct ledger_meter){.row = {.domain = domain,
                                         .channel = JM_NONE,
                                         .total = joules,
                                         .measured_s = measured_s}};
}

static void a_part_is_never_added_to_its_whole(void **state)
{
    struct ledger_meter meters[] = {
        meter(JM_DOMAIN_PACKAGE, 100, 10), meter(JM_DOMAIN_CORE, 70, 10),
        meter(JM_DOMAIN_DRAM, 20, 10),     meter(JM_DOMAIN_GPU, 300, 10),
        meter(JM_DOMAIN_PACKAGE, 9e9, 10), meter(JM_DOMAIN_NODE, 500, 10),
    };
    unsigned domains = 0;
    char covers[64];

    (void)state;
    meters[4].row.kind = JM_METER_READ_BYTES;
    assert_near(ledger_charge_node(meters, 5, 10, &domains).joules, 420);
    ledger_name_domains(domains, covers, sizeof(covers));
    assert_string_equal(covers, "package+dram+gpu");
    assert_near(ledger_charge_node(meters, 6, 10, &domains).joules, 500);
    assert_false(meters[0].row.in_total);
    ledger_name_domains(domains, covers, sizeof(covers));
    assert_string_equal(covers, "node or package+dram+gpu");
    meters[5].row.total = NAN;
    assert_near(ledger_charge_node(meters, 6, 10, &domains).joules, 420);
}

static void gaps_make_a_total_partial(void **state)
{
    struct ledger_meter meters[] = {meter(JM_DOMAIN_PACKAGE, 100, 10),
                                    meter(JM_DOMAIN_PACKAGE, NAN, NAN)};
    struct report_node nodes[2];
    unsigned domains = 0;

    (void)state;
    assert_false(ledger_charge_node(meters, 1, 10, &domains).partial);
    assert_true(ledger_charge_node(meters, 1, 12, &domains).partial);
    assert_true(ledger_charge_node(meters, 2, 10, &domains).partial);
    nodes[0].energy = ledger_charge_node(meters, 1, 10, &domains);
    nodes[1].energy = ledger_charge_node(meters, 0, 10, &domains);
    assert_false(ledger_sum_nodes(nodes, 1, 1).partial);
    assert_true(ledger_sum_nodes(nodes, 1, 2).partial);
    assert_true(ledger_sum_nodes(nodes, 2, 2).partial);
    assert_near(ledger_sum_nodes(nodes, 2, 2).joules, 100);
    assert_true(isnan(ledger_sum_nodes(&nodes[1], 1, 1).joules));
}

static void overlapping_steps_count_once(void **state)
{
    /* 10 W for 10 s, then 20 W. */
    struct ledger_point points[] = {{0, 0, 0}, {10, 100, 10}, {20, 300, 20}};
    struct ledger_meter package = {.row.in_total = true,
                                   .points = {points, 3, 3}};
    struct ledger_step steps[] = {
        {0, 20, 20, .background = true},
        {2, 12, 30},
        {8, 16, 8},
        {30, 40, 10},
    };

    (void)state;
    assert_int_equal(ledger_spread_steps(&package, 1, steps, JM_COUNT(steps)),
                     0);
    assert_near(steps[0].joules, 20 + 80);
    assert_near(steps[1].joules, 60 + 60 * 0.75);
    assert_near(steps[2].joules, 60 * 0.25 + 80);
    assert_true(isnan(steps[3].joules));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_part_is_never_added_to_its_whole),
        cmocka_unit_test(gaps_make_a_total_partial),
        cmocka_unit_test(overlapping_steps_count_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
