#include <math.h>
#include <string.h>
#include <unistd.h>

#include "spank/sensors/counters/counters.h"
#include "spank/sensors/counters/resctrl.h"
#include "tests/unit/fake_node.h"

#define SECOND_NS 1000000000ULL
#define ATOM_TYPE 10

static struct cores cores;
static struct events events;
static struct jm_config config;
static struct counters counters;
static int feeds[EVENTS_MAX];

static void put_core_pmu(const char *name, unsigned type)
{
    put_pmu(name, type, NULL, "format/event", "config:0-7", "format/umask",
            "config:8-15", "format/any", "config:21", NULL);
}

static void start(const char *vendor, unsigned family, unsigned model)
{
    put_x86(vendor, family, model, 64);
    if (model == 0x97) {
        put_core_pmu("cpu_core", PERF_TYPE_RAW);
        put_core_pmu("cpu_atom", ATOM_TYPE);
    } else {
        put_core_pmu("cpu", PERF_TYPE_RAW);
    }
    node_start();
    cores_find(&cores, &node.machine);
    config = (struct jm_config){.sysroot = "/elsewhere", .raw_events = true};
}

static void choose(const char *list)
{
    struct event_namer namer;

    memset(&node.notes, 0, sizeof(node.notes));
    events = (struct events){.cores = &cores};
    event_namer_init(&namer, &cores, &config, true);
    events_choose(&events, &namer, list, &node.notes);
    event_namer_release(&namer);
}

static uint64_t config_of(const char *name)
{
    const struct event *event = events_find(&events, name);

    assert_non_null(event);
    return event->terms[0].code.config;
}

static void assert_refused(const char *name, const char *words)
{
    const struct jm_note *note;

    choose(name);
    note = notes_next_warning(&node.notes);
    assert_non_null(note);
    assert_true(strstr(note->cause, words) || strstr(note->remedy, words));
    assert_null(notes_next_warning(&node.notes));
    assert_null(events_find(&events, name));
    assert_non_null(events_find(&events, "cycles"));
}

static void every_spelling_is_encoded_for_the_sysroots_processor(void **state)
{
    start("GenuineIntel", 6, 0xcf);
    choose("papi_l1_dcm, L1D:REPLACEMENT, CPU/event=0xd0,umask=0x81/u, r4f2e, "
           "LLC-load-misses, Branch");
    assert_null(notes_next_warning(&node.notes));
    assert_int_equal(config_of("PAPI_L1_DCM"), 0x151);
    assert_int_equal(config_of("L1D:REPLACEMENT"), 0x151);
    assert_int_equal(config_of("CPU/event=0xd0,umask=0x81/u"), 0x81d0);
    assert_int_equal(config_of("r4f2e"), 0x4f2e);
    assert_int_equal(config_of("LLC-load-misses"), 0x10002);
    assert_int_equal(config_of("branch_misses"), PERF_COUNT_HW_BRANCH_MISSES);
    assert_refused("RETIRED_SSE_AVX_FLOPS:ANY", "no such event");
    assert_refused("L1D:REPLACEMNT", "nearest are L1D:REPLACEMENT");
}

static void a_preset_that_is_lacking_names_its_neighbours(void **state)
{
    start("AuthenticAMD", 0x19, 1);
    assert_refused("PAPI_L3_TCM", "nearest are PAPI_L2_TCM");
    assert_refused("cpu/evnt=1/", "evnt");
    assert_refused("cpu/event=1/x", "closing slash");
}

static void flops_are_a_default_only_where_they_fit(void **state)
{
    start("AuthenticAMD", 0x19, 1);
    choose("");
    assert_null(events_find(&events, "flops"));
    assert_note(JM_TOPIC_COUNTERS, "FLOPs", "nmi_watchdog");
    put("0", "proc/sys/kernel/nmi_watchdog");
    cores_find(&cores, &node.machine);
    choose("PAPI_TOT_CYC");
    assert_int_equal(config_of("flops"), 0xf03);
    assert_null(events_find(&events, "cache_misses"));
}

static void the_site_decides_what_users_may_name(void **state)
{
    put_pmu("power", 20, "0", "format/event", "config:0-7", NULL);
    put_pmu("tracepoint", PERF_TYPE_TRACEPOINT, NULL, NULL);
    put_pmu("breakpoint", PERF_TYPE_BREAKPOINT, NULL, NULL);
    start("GenuineIntel", 6, 0x55);
    assert_refused("power/event=2/", "node_events");
    assert_refused("tracepoint/config=1/", "node_events");
    assert_refused("cycles:k", "user mode");
    assert_refused("cpu/event=0x3c,any/", "other thread");
    config.raw_events = false;
    assert_refused("r0151", "raw_events");
    assert_refused("L1D:REPLACEMENT", "raw_events");
    strcpy(config.node_events, "amd_l3, *");
    assert_refused("breakpoint/config=1/", "breakpoints");
    choose("power/event=2/,tracepoint/config=1/,PAPI_L1_DCM");
    assert_null(notes_next_warning(&node.notes));
    assert_int_equal(events_find(&events, "power/event=2/")->reach, EVENT_NODE);
    assert_int_equal(events_find(&events, "tracepoint/config=1/")->reach,
                     EVENT_SECRET);
}

/* Counters for a task's events, each of which reads from a pipe. */
static void follow(const char *names)
{
    static struct counter list[EVENTS_MAX];
    char name[32];

    for (size_t i = 0; i < counters.count; i++) {
        close(list[i].fd);
        close(feeds[i]);
    }
    events = (struct events){.cores = &cores};
    counters = (struct counters){&events, {.pid = 1, .cpu = -1}, .list = list};
    while (event_table_next_word(&names, name, sizeof(name))) {
        struct event *event = &events.list[events.count];

        event_from_table(event, &cores, event_table_meaning(name));
        counters.opened |= 1ULL << events.count++;
        for (size_t i = 0; i < event->term_count; i++) {
            int ends[2];

            assert_int_equal(pipe(ends), 0);
            feeds[counters.count] = ends[1];
            list[counters.count++] =
                (struct counter){.code = &event->terms[i].code, .fd = ends[0]};
        }
    }
}

/* Each counter's count and seconds running, after so many seconds enabled. */
static void feed(double enabled_s, const double (*readings)[2])
{
    for (size_t i = 0; i < counters.count; i++) {
        struct jm_perf_reading reading = {
            (uint64_t)readings[i][0], (uint64_t)(enabled_s * SECOND_NS),
            (uint64_t)(readings[i][1] * SECOND_NS)};

        assert_int_equal(write(feeds[i], &reading, sizeof(reading)),
                         sizeof(reading));
    }
    counters_read(&counters);
}

#define FEED(enabled_s, ...)                                                   \
    feed(enabled_s, (const double[EVENTS_MAX][2]){__VA_ARGS__})

static struct jm_counter row_of(size_t event)
{
    struct jm_counter rows[EVENTS_MAX];

    assert_true(event < counters_rows(&counters, rows));
    return rows[event];
}

static void assert_flagged(size_t event, const char *cause)
{
    assert_true(isnan(row_of(event).value));
    assert_int_equal(row_of(event).quality, JM_QUALITY_MISSING);
    memset(&node.notes, 0, sizeof(node.notes));
    counters_explain(&counters, &node.notes);
    assert_non_null(strstr(node.notes.rows[0].cause, cause));
}

static void multiplexed_counts_are_scaled_interval_by_interval(void **state)
{
    start("AuthenticAMD", 0x1a, 2);
    follow("flops");
    FEED(2, {128817446704, 1});
    assert_near(row_of(0).value, 257634893408.0);
    assert_near(row_of(0).coverage, 0.5);
    assert_int_equal(row_of(0).quality, JM_QUALITY_SCALED);

    follow("flops");
    FEED(1, {100, 1});
    FEED(2, {100, 1});
    FEED(3, {600, 1.5});
    assert_near(row_of(0).value, 100 + 2 * 1000);
}

static void a_bad_counter_is_flagged_and_never_a_total(void **state)
{
    start("AuthenticAMD", 0x19, 1);
    follow("cycles instructions");
    FEED(1, {0, 0}, {1e9, 1});
    assert_flagged(0, "never got a counter");
    FEED(2, {2e9, 1}, {2e9, 2});
    FEED(3, {1e9, 2}, {3e9, 3});
    assert_flagged(0, "backwards");
    assert_near(row_of(1).value, 3e9);

    follow("cycles instructions");
    FEED(1, {1e12, 1}, {1e9, 1});
    assert_flagged(0, "impossible");

    follow("cycles instructions");
    FEED(99, {1e11, 99}, {1e11, 99});
    FEED(100, {1e11, 100}, {2e11, 100});
    assert_flagged(0, "stuck");

    follow("cycles flops");
    FEED(1, {1e9, 1}, {1e9, 1});
    FEED(2, {1e9, 2}, {1e9, 2});
    assert_flagged(1, "stuck");

    follow("cycles");
    close(feeds[0]);
    feeds[0] = -1;
    counters_read(&counters);
    assert_flagged(0, "no longer be read");
}

static void time_on_another_kind_of_core_is_not_multiplexing(void **state)
{
    start("GenuineIntel", 6, 0x97);
    follow("cycles l1d_misses");
    assert_int_equal(config_of("cycles"), (uint64_t)ATOM_TYPE << 32);
    FEED(4, {1e9, 1}, {9e9, 3}, {300, 3});
    assert_near(row_of(0).value, 1e10);
    assert_int_equal(row_of(0).quality, JM_QUALITY_MEASURED);
    assert_near(row_of(1).value, 400);
    assert_near(row_of(1).coverage, 0.75);
    assert_int_equal(row_of(1).quality, JM_QUALITY_ESTIMATED);
}

static void put_mbm(const char *first, const char *second)
{
    put(first, "group/mon_data/mon_L3_00/mbm_total_bytes");
    put(second, "group/mon_data/mon_L3_01/mbm_total_bytes");
}

static void resctrl_sums_its_domains_unless_one_loses_count(void **state)
{
    struct resctrl_group group = {.machine = &node.machine, .path = "group"};

    start("AuthenticAMD", 0x19, 1);
    put_mbm("50", "Error");
    resctrl_read(&group, 0.25);
    assert_true(isnan(resctrl_bytes(&group)));
    put_mbm("60", "Unavailable");
    resctrl_read(&group, 0.5);
    assert_near(resctrl_bytes(&group), 60);
    put_mbm("100", "20");
    resctrl_read(&group, 1);
    assert_near(resctrl_bytes(&group), 120);
    put_mbm("200", "Unavailable");
    resctrl_read(&group, 2);
    assert_true(isnan(resctrl_bytes(&group)));
    put_mbm("300", "30");
    resctrl_read(&group, 3);
    assert_near(resctrl_bytes(&group), 330);
    put_mbm("3", "30");
    resctrl_read(&group, 4);
    put_mbm("900", "30");
    resctrl_read(&group, 5);
    assert_true(isnan(resctrl_bytes(&group)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        node_test(every_spelling_is_encoded_for_the_sysroots_processor),
        node_test(a_preset_that_is_lacking_names_its_neighbours),
        node_test(flops_are_a_default_only_where_they_fit),
        node_test(the_site_decides_what_users_may_name),
        node_test(multiplexed_counts_are_scaled_interval_by_interval),
        node_test(a_bad_counter_is_flagged_and_never_a_total),
        node_test(time_on_another_kind_of_core_is_not_multiplexing),
        node_test(resctrl_sums_its_domains_unless_one_loses_count),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
