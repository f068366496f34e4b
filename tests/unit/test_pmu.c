#include <string.h>

#include "tests/unit/fake_node.h"

static struct pmu pmu;
static struct perf_event_attr attr;
static struct pmu_scale scale;
static struct jm_error error;

static void start_with_pmu(void)
{
    put_x86("GenuineIntel", 6, 0x8f, 64);
    put_pmu("some", 17, "0,64", "format/event", "config:0-7,32-37",
            "format/umask", "config:8-15,24-27", "format/edge", "config:18",
            "format/offcore_rsp", "config1:0-63", "format/filter",
            "config2:4-7", "events/reads", "event=0x1f,umask=0x7fe",
            "events/reads.scale", "6.103515625e-5", "events/reads.unit", "MiB",
            NULL);
    node_start();
    assert_int_equal(pmu_find(&pmu, &node.machine, "some"), 0);
}

static uint64_t config_of(const char *terms)
{
    assert_int_equal(pmu_encode(&pmu, terms, &attr, &scale, &error), 0);
    assert_int_equal(attr.type, 17);
    return attr.config;
}

static void terms_fill_split_ranges(void **state)
{
    start_with_pmu();
    assert_int_equal(config_of("event=0x2df,umask=0x7fe"), 0x20700fedf);
    assert_int_equal(config_of(" event = 010 , edge"), 0x4000a);
    assert_int_equal(config_of("config=0x304,offcore_rsp=0x73c004477,filter=3"),
                     0x304);
    assert_int_equal(attr.config1, 0x73c004477);
    assert_int_equal(attr.config2, 0x30);
    assert_near(scale.units_per_count, 1);
}

static void an_alias_brings_its_scale_and_can_be_amended(void **state)
{
    start_with_pmu();
    assert_int_equal(config_of("reads"), 0x700fe1f);
    assert_near(scale.units_per_count * 1048576, 64);
    assert_string_equal(scale.unit, "MiB");
    assert_int_equal(config_of("reads,umask=1"), 0x11f);
}

static void bad_terms_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"event=0x4000", "does not fit the 14 bits"},
        {"evnt=1", "no term or event \"evnt\""},
        {"event=-1", "needs a number"},
        {"event=", "needs a number"},
        {"config=0x10000000000000000", "needs a number"},
        {"../type", "no term or event"},
        {"", "no term or event"},
    };

    start_with_pmu();
    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        assert_int_equal(pmu_encode(&pmu, cases[i][0], &attr, NULL, &error),
                         -1);
        assert_non_null(strstr(error.text, cases[i][1]));
    }
    assert_int_equal(pmu_find(&pmu, &node.machine, "../devices/some"), -1);
}

static void a_pmu_has_its_own_cpus_or_all(void **state)
{
    put_pmu("cpu", 4, NULL, NULL);
    put_pmu("cpu_atom", 10, NULL, "cpus", "8-15", NULL);
    start_with_pmu();
    assert_true(pmu.uncore && cpu_list_count(&pmu.cpus) == 2);
    assert_int_equal(pmu_find(&pmu, &node.machine, "cpu_atom"), 0);
    assert_true(!pmu.uncore && cpu_list_count(&pmu.cpus) == 8);
    assert_int_equal(pmu_find(&pmu, &node.machine, "cpu"), 0);
    assert_true(!pmu.uncore && cpu_list_count(&pmu.cpus) == 128);
}

static void the_processor_is_identified(void **state)
{
    const struct processor *processor = &node.machine.processor;

    start_with_pmu();
    assert_true(processor->vendor == VENDOR_INTEL && processor->family == 6
                && processor->model == 0x8f && processor->stepping == 4);
    node_reset();
    put_grace();
    node_start();
    assert_true(processor->vendor == VENDOR_ARM
                && processor->implementer == 0x41 && processor->part == 0xd4f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        node_test(terms_fill_split_ranges),
        node_test(an_alias_brings_its_scale_and_can_be_amended),
        node_test(bad_terms_are_named),
        node_test(a_pmu_has_its_own_cpus_or_all),
        node_test(the_processor_is_identified),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
