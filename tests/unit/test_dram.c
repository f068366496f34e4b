/* DRAM traffic. The URLs are reports of wrong or published figures. */
#include "tests/unit/fake_node.h"

#define DF 11
#define FIRST 30 /* the type of the first of several PMUs */
#define READS JM_METER_READ_BYTES
#define WRITES JM_METER_WRITE_BYTES
#define BOTH JM_METER_BYTES

static const uint64_t zen2_configs[] = {
    0x3807,      0x3847,      0x3887,      0x38c7,
    0x100003807, 0x100003847, 0x100003887, 0x1000038c7,
};

static void put_fabric(unsigned family, unsigned model, const char *cpumask)
{
    put_x86("AuthenticAMD", family, model, 64);
    put_pmu("amd_df", DF, cpumask, "format/event", "config:0-7,32-35,59-60",
            "format/umask", "config:8-15", NULL);
}

static void put_intel_pmu(const char *name, unsigned type, const char *read,
                          const char *read_terms, const char *write,
                          const char *write_terms)
{
    put_pmu(name, type, "0", "format/event", "config:0-7", "format/umask",
            "config:8-15", NULL);
    put(read_terms, PMU_DIRECTORY "/%s/events/%s", name, read);
    put(write_terms, PMU_DIRECTORY "/%s/events/%s", name, write);
}

static void start_haswell(unsigned channel_count)
{
    put_x86("GenuineIntel", 6, 0x3f, 128);
    for (unsigned i = 0; i < channel_count; i++) {
        char name[32];

        snprintf(name, sizeof(name), "uncore_imc_%u", i);
        put_intel_pmu(name, FIRST + i, "cas_count_read", "event=4,umask=0x03",
                      "cas_count_write", "event=4,umask=0x0c");
    }
    node_start();
}

/* https://github.com/RRZE-HPC/likwid/issues/527 */
static void an_empty_channel_is_neither_a_fault_nor_guessed(void **state)
{
    put_fabric(0x17, 0x71, "0");
    node_start();
    set_event(DF, 0x3847, 0, 375000000);
    node_read(1);
    assert_near(traffic(BOTH, 0, JM_NONE).total, 24e9);
    assert_near(traffic(BOTH, 0, 0).total, 0);
    assert_int_equal(count_notes(JM_TOPIC_BANDWIDTH), 0);
}

/* https://github.com/RRZE-HPC/likwid/issues/535 */
static void zen1_has_two_channels_on_each_die(void **state)
{
    put_fabric(0x17, 0x08, "0,8");
    node_start();
    assert_int_equal(node.event_count, 4);
    for (int i = 0; i < 4; i++)
        set_event(DF, zen2_configs[i % 2], i / 2 * 8, 100000000);
    node_read(1);
    assert_near(traffic(BOTH, 0, JM_NONE).total, 25.6e9);
    assert_near(traffic(BOTH, 0, 3).total, 6.4e9);
    assert_int_equal(meters_count_without_channels(node.meters), 1);
}

static void set_rome(uint64_t count, double enabled_s, double running_s)
{
    for (size_t i = 0; i < JM_COUNT(zen2_configs); i++)
        set_shared_event(DF, zen2_configs[i], 64, count, enabled_s, running_s);
    node_read(enabled_s);
}

static void turns_on_a_counter_are_scaled_for_each_interval(void **state)
{
    put_fabric(0x17, 0x31, "64");
    node_start();
    set_rome(1000, 1, 0.5);
    set_rome(1000, 1.01, 0.5);
    set_rome(9000, 2, 0.75);
    assert_near(traffic(BOTH, 1, JM_NONE).total, 8 * 64 * (2000 + 32000));
    assert_int_equal(traffic(BOTH, 1, JM_NONE).quality, JM_QUALITY_SCALED);
    assert_int_equal(count_notes(JM_TOPIC_BANDWIDTH), 0);
}

static void a_channel_without_a_turn_leaves_no_total(void **state)
{
    put_fabric(0x19, 0x01, "0");
    node_start();
    for (size_t i = 0; i < JM_COUNT(zen2_configs); i++)
        set_shared_event(DF, zen2_configs[i], 0, 1000 * i, 1, i > 0);
    node_read(1);
    assert_int_equal(traffic(BOTH, 0, JM_NONE).quality, JM_QUALITY_MISSING);
    assert_note(JM_TOPIC_BANDWIDTH, "channel 0 got no turn", "other tool");
}

static void put_genoa(void)
{
    put_x86("AuthenticAMD", 0x19, 0x11, 96);
    put_pmu("amd_df", DF, "0", "format/event", "config:0-7,32-37",
            "format/umask", "config:8-15,24-27", NULL);
}

/* lore.kernel.org/all/cover.1696425185.git.sandipan.das@amd.com */
static void each_umc_belongs_to_one_socket(void **state)
{
    put_genoa();
    for (unsigned i = 0; i < 8; i++) {
        char name[32];

        snprintf(name, sizeof(name), "amd_umc_%u", i);
        put_pmu(name, FIRST + i, i < 4 ? "0" : "96", "format/event",
                "config:0-7", "format/rdwrmask", "config:8-9", NULL);
    }
    node_start();
    assert_int_equal(node.event_count, 16);
    set_event(FIRST + 7, 0x10a, 96, 300);
    set_event(FIRST + 4, 0x20a, 96, 100);
    node_read(1);
    assert_near(traffic(READS, 1, 3).total, 300 * 64);
    assert_near(traffic(WRITES, 1, JM_NONE).total, 100 * 64);
    assert_false(has_meter(READS, JM_DOMAIN_DRAM, 0, 4));
    assert_int_equal(traffic(READS, 0, JM_NONE).quality, JM_QUALITY_MISSING);
    assert_note(JM_TOPIC_BANDWIDTH, "socket 0's DRAM traffic", "");
}

static void zen4s_fabric_adds_local_and_remote(void **state)
{
    put_genoa();
    node_start();
    assert_int_equal(node.event_count, 48);
    set_event(DF, 0x700fe1f, 0, 1);
    set_event(DF, 0x20700fedf, 0, 2);
    set_event(DF, 0x20b00fedf, 0, 4);
    set_event(DF, 0x20b00ffdf, 0, 8);
    node_read(1);
    assert_near(traffic(READS, 0, JM_NONE).total, 7 * 64);
    assert_near(traffic(READS, 0, 11).total, 6 * 64);
    assert_near(traffic(WRITES, 0, 11).total, 8 * 64);
}

/* The counts are from a published run of likwid-perfctr. */
static void published_cas_counts(void **state)
{
    static const uint64_t counts[][2] = {{138706163, 96217372},
                                         {143371367, 100910946},
                                         {153623122, 111046111},
                                         {139019707, 96542974}};

    start_haswell(4);
    for (unsigned i = 0; i < 4; i++) {
        set_event(FIRST + i, 0x304, 0, counts[i][0]);
        set_event(FIRST + i, 0xc04, 0, counts[i][1]);
    }
    node_read(103.9265);
    assert_near(traffic(READS, 0, JM_NONE).total, 36.7821e9);
    assert_near(traffic(WRITES, 0, JM_NONE).total
                    / traffic(WRITES, 0, JM_NONE).measured_s,
                249.2331e6);
    assert_int_equal(traffic(READS, 0, JM_NONE).quality, JM_QUALITY_MEASURED);
}

/* https://github.com/RRZE-HPC/likwid/issues/262 */
static void channels_that_read_nonsense_are_left_out(void **state)
{
    static const uint64_t nonsense[] = {UINT64_MAX, UINT64_C(1) << 47};

    start_haswell(6);
    for (unsigned i = 0; i < 6; i++)
        set_event(FIRST + i, 0x304, 0, i < 4 ? 100000000 : nonsense[i - 4]);
    for (int time_s = 1; time_s <= 2; time_s++) {
        node_read(time_s);
        assert_near(traffic(READS, 0, JM_NONE).total, 25.6e9);
        assert_int_equal(traffic(READS, 0, 5).quality, JM_QUALITY_MISSING);
        assert_note(JM_TOPIC_BANDWIDTH,
                    "channel 4 (and 1 more) read an impossible", "left out");
    }
}

/* A nearly idle one is given longer. */
static void a_stuck_channel_ends_its_sockets_measured_time(void **state)
{
    static const struct {
        uint64_t counts_per_s, end_s;
    } cases[] = {{10000000, 17}, {1000, 42}};

    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        uint64_t rate = cases[i].counts_per_s;

        start_haswell(2);
        for (uint64_t time_s = 1; time_s <= cases[i].end_s; time_s++) {
            set_event(FIRST, 0x304, 0, rate * time_s);
            set_event(FIRST + 1, 0x304, 0, rate * (time_s < 10 ? time_s : 10));
            node_read((double)time_s);
            assert_int_equal(count_notes(JM_TOPIC_BANDWIDTH),
                             time_s >= cases[i].end_s - 1);
        }
        assert_near(traffic(READS, 0, JM_NONE).measured_s, 10);
        assert_near(traffic(READS, 0, JM_NONE).total,
                    2 * 10 * 64 * (double)rate);
        assert_note(JM_TOPIC_BANDWIDTH, "channel 1 got stuck", "left out");
        node_reset();
    }
}

static void intel_models_have_their_own_events(void **state)
{
    static const struct {
        unsigned model;
        const char *pmu, *read, *read_terms, *write, *write_terms;
        uint64_t configs[4]; /* reads, then as many writes */
    } cases[] = {
        {0x6a,
         "uncore_imc_0",
         "cas_count_read",
         "event=4,umask=0x0f",
         "cas_count_write",
         "event=4,umask=0x30",
         {0xf04, 0x3004}},
        {0x8f, "uncore_imc_0", "a", "", "b", "", {0xcf05, 0xf005}},
        {0xad,
         "uncore_imc_0",
         "cas_count_read",
         "event=5,umask=0xcf",
         "cas_count_write",
         "event=5,umask=0xf0",
         {0xcf05, 0xcf06, 0xf005, 0xf006}},
        {0x9e,
         "uncore_imc",
         "data_reads",
         "event=1",
         "data_writes",
         "event=2",
         {1, 2}},
        {0x97,
         "uncore_imc_free_running_0",
         "data_read",
         "event=0xff,umask=0x20",
         "data_write",
         "event=0xff,umask=0x30",
         {0x20ff, 0x30ff}},
    };

    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        size_t half = cases[i].configs[2] ? 2 : 1;

        put_x86("GenuineIntel", 6, cases[i].model, 128);
        put_intel_pmu(cases[i].pmu, FIRST, cases[i].read, cases[i].read_terms,
                      cases[i].write, cases[i].write_terms);
        if (cases[i].model == 0x6a)
            put_intel_pmu("uncore_imc_free_running_0", FIRST + 1, "read",
                          "event=0xff,umask=0x20", "write",
                          "event=0xff,umask=0x21");
        node_start();
        assert_int_equal(node.event_count, 2 * half);
        for (size_t j = 0; j < 2 * half; j++)
            set_event(FIRST, cases[i].configs[j], 0, (j < half ? 6 : 2) / half);
        node_read(1);
        assert_near(traffic(READS, 0, JM_NONE).total, 6 * 64);
        assert_near(traffic(WRITES, 0, JM_NONE).total, 2 * 64);
        node_reset();
    }
}

static void grace_counts_beats_and_bytes(void **state)
{
    put_grace();
    put_pmu("nvidia_scf_pmu_1", FIRST, "72", "format/event", "config:0-32",
            "events/cmem_rd_data", "event=0x1a5", "events/cmem_wr_total_bytes",
            "event=0x1db", NULL);
    node_start();
    set_event(FIRST, 0x1a5, 72, 1000);
    set_event(FIRST, 0x1db, 72, 1000);
    node_read(1);
    assert_near(traffic(READS, 2364, JM_NONE).total, 32000);
    assert_near(traffic(WRITES, 2364, JM_NONE).total, 1000);
}

static void a_refused_die_leaves_its_socket_without_a_total(void **state)
{
    put_fabric(0x17, 0x08, "0,8");
    node.refusal = ENODEV;
    node.refused_cpu = 8;
    node_start();
    set_event(DF, 0x3807, 0, 1000);
    node_read(1);
    assert_int_equal(traffic(BOTH, 0, JM_NONE).quality, JM_QUALITY_MISSING);
    assert_note(JM_TOPIC_BANDWIDTH, "cannot be read", "");
}

static void assert_remedy(const char *remedy)
{
    node_start();
    assert_int_equal(meters_count(node.meters), 0);
    assert_note(JM_TOPIC_BANDWIDTH, "", remedy);
    node_reset();
}

static void each_lack_has_its_remedy(void **state)
{
    put_x86("AuthenticAMD", 0x17, 0x31, 64);
    assert_remedy("modprobe amd-uncore");
    put_x86("GenuineIntel", 6, 0x55, 64);
    assert_remedy("modprobe intel-uncore");
    put_grace();
    assert_remedy("nvidia_cspmu");
    put_fabric(0x1a, 0x02, "0");
    assert_remedy("Linux 6.7");
    put_fabric(0x17, 0x31, "0");
    node.refusal = EACCES;
    assert_remedy("perf_event_paranoid=0");
    put("vendor_id : AuthenticAMD\nflags : fpu hypervisor", "proc/cpuinfo");
    assert_remedy("bare metal");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        node_test(an_empty_channel_is_neither_a_fault_nor_guessed),
        node_test(zen1_has_two_channels_on_each_die),
        node_test(turns_on_a_counter_are_scaled_for_each_interval),
        node_test(a_channel_without_a_turn_leaves_no_total),
        node_test(each_umc_belongs_to_one_socket),
        node_test(zen4s_fabric_adds_local_and_remote),
        node_test(published_cas_counts),
        node_test(channels_that_read_nonsense_are_left_out),
        node_test(a_stuck_channel_ends_its_sockets_measured_time),
        node_test(intel_models_have_their_own_events),
        node_test(grace_counts_beats_and_bytes),
        node_test(a_refused_die_leaves_its_socket_without_a_total),
        node_test(each_lack_has_its_remedy),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
