/* Each source of energy. The URLs are reports of wrong or published figures. */
#include <math.h>
#include <unistd.h>

#include "tests/unit/fake_node.h"

#define POWER 20
#define PKG 2
#define RAM 3
#define PSYS 5
#define SCALE "2.3283064365386962890625e-10"
#define PERF_J (UINT64_C(1) << 32)
#define RANGE_UJ 262143328850
#define J UINT64_C(1000000)
#define HWMON "sys/class/hwmon/hwmon"
#define CRAY "sys/cray/pm_counters/"

static void put_power_pmu(const char *cpumask)
{
    put_pmu("power", POWER, cpumask, "format/event", "config:0-7",
            "events/energy-pkg", "event=0x02", "events/energy-pkg.scale", SCALE,
            "events/energy-ram", "event=0x03", "events/energy-ram.scale", SCALE,
            "events/energy-psys", "event=0x05", "events/energy-psys.scale",
            SCALE, NULL);
}

static void assert_energy(enum jm_domain domain, int32_t index, double total_j,
                          const char *source)
{
    assert_near(energy(domain, index).total, total_j);
    assert_string_equal(energy(domain, index).source, source);
    assert_int_equal(energy(domain, index).quality, JM_QUALITY_MEASURED);
}

/* The count is from a Milan whose powercap read 0, on the likwid-users list. */
static void perf_counts_where_powercap_is_stuck(void **state)
{
    put_x86("AuthenticAMD", 0x19, 1, 128);
    put_pmu("power", POWER, "0", "format/event", "config:0-7", NULL);
    put_zone("intel-rapl:0", "package-0", RANGE_UJ);
    put_zone("intel-rapl:0:0", "core", RANGE_UJ);
    node_start();
    set_event(POWER, PKG, 0, 127301255168);
    node_read(1);
    assert_energy(JM_DOMAIN_PACKAGE, 0, 29.63963, "perf");
    assert_int_equal(meters_count(node.meters), 1);
    assert_int_equal(count_notes(JM_TOPIC_ENERGY), 0);
}

static void a_stuck_source_gives_way(void **state)
{
    for (uint64_t stuck_s = 0; stuck_s <= 3; stuck_s += 3) {
        put_x86("AuthenticAMD", 0x19, 1, 128);
        put_power_pmu("0");
        put_zone("intel-rapl:0", "package-0", RANGE_UJ);
        node_start();
        for (uint64_t time_s = 1; time_s <= 10; time_s++) {
            if (time_s <= stuck_s)
                set_event(POWER, PKG, 0, 100 * time_s * PERF_J);
            put_energy("intel-rapl:0", 100 * time_s * J);
            node_read((double)time_s);
        }
        assert_energy(JM_DOMAIN_PACKAGE, 0, 1000, "powercap");
        assert_note(JM_TOPIC_ENERGY, "stuck", "powercap is used instead");
        node_reset();
    }
}

static void a_refused_source_gives_way_or_says_why(void **state)
{
    put_power_pmu("0");
    node.refusal = EACCES;
    node_start();
    assert_int_equal(meters_count(node.meters), 0);
    assert_note(JM_TOPIC_ENERGY, "paranoid level", "perf_event_paranoid=0");
    node_reset();
    put_power_pmu("0");
    put_zone("intel-rapl:0", "package-0", RANGE_UJ);
    node.refusal = EACCES;
    node_start();
    put_energy("intel-rapl:0", 7 * J);
    node_read(1);
    assert_energy(JM_DOMAIN_PACKAGE, 0, 7, "powercap");
    assert_int_equal(count_notes(JM_TOPIC_ENERGY), 0);
}

static void an_unreadable_package_is_a_gap(void **state)
{
    put_zone("intel-rapl:0", "package-0", RANGE_UJ);
    put("package-1", "sys/class/powercap/intel-rapl:1/name");
    node_start();
    put_energy("intel-rapl:0", 7 * J);
    node_read(1);
    assert_int_equal(energy(JM_DOMAIN_PACKAGE, 1).quality, JM_QUALITY_MISSING);
    assert_note(JM_TOPIC_ENERGY, "package 1 vanished or cannot be read", "");
}

/* lore.kernel.org/all/20240730044917.4680-2-Dhananjay.Ugwekar@amd.com */
static void amd_dies_share_one_counter(void **state)
{
    put_x86("AuthenticAMD", 0x19, 0x11, 128);
    put_power_pmu("0,8,16,24,32,40,48,56,64,72,80,88");
    node_start();
    set_event(POWER, PKG, 0, 429496729600);
    node_read(1);
    assert_energy(JM_DOMAIN_PACKAGE, 0, 100, "perf");
    assert_int_equal(meters_count(node.meters), 1);
    node_reset();
    put_x86("AuthenticAMD", 0x19, 0x11, 128);
    put_zone("intel-rapl:0", "package-0-die-0", RANGE_UJ);
    put_zone("intel-rapl:1", "package-0-die-1", RANGE_UJ);
    node_start();
    put_energy("intel-rapl:0", 100 * J);
    put_energy("intel-rapl:1", 100 * J);
    node_read(1);
    assert_energy(JM_DOMAIN_PACKAGE, 0, 100, "powercap");
}

static void intel_dies_add_up_and_psys_does_not(void **state)
{
    put_x86("GenuineIntel", 6, 0x55, 64);
    put_power_pmu("0,32,64,96");
    node_start();
    for (int cpu = 0; cpu < 128; cpu += 32)
        set_event(POWER, PKG, cpu, (uint64_t)(10 + cpu) * PERF_J);
    set_event(POWER, PSYS, 0, 500 * PERF_J);
    node_read(1);
    assert_energy(JM_DOMAIN_PACKAGE, 0, 10 + 42, "perf");
    assert_energy(JM_DOMAIN_PACKAGE, 1, 74 + 106, "perf");
    assert_energy(JM_DOMAIN_NODE, 0, 500, "perf");
}

/* The kernel converts each model's unit: the same ticks of the register are
 * 10 J on Skylake-SP and 40 J on Sapphire Rapids, and nothing corrects that.
 * https://github.com/RRZE-HPC/likwid/issues/642
 * https://github.com/icl-utk-edu/papi/pull/635
 */
static void the_unit_is_the_kernels(void **state)
{
    static const struct {
        unsigned model, config, unit_bits;
        uint64_t ticks;
        double total_j;
    } cases[] = {
        {0x55, RAM, 16, 655360, 10},       {0x8f, RAM, 14, 655360, 40},
        {0xad, PKG, 14, 3117561, 190.462}, {0xad, PKG, 14, 3982544, 243.075},
        {0xad, RAM, 14, 3277861, 200.254}, {0xad, RAM, 14, 97942, 5.978},
    };

    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        enum jm_domain domain =
            cases[i].config == RAM ? JM_DOMAIN_DRAM : JM_DOMAIN_PACKAGE;

        put_x86("GenuineIntel", 6, cases[i].model, 128);
        put_power_pmu("0");
        node_start();
        set_event(POWER, cases[i].config, 0,
                  cases[i].ticks << (32 - cases[i].unit_bits));
        node_read(1.001);
        assert_true(fabs(energy(domain, 0).total / cases[i].total_j - 1)
                    < 1e-3);
        node_reset();
    }
}

/* https://github.com/mlco2/codecarbon/pull/950 */
static void zones_are_known_by_name_and_appear_once(void **state)
{
    static const struct {
        const char *zone, *name;
        uint64_t energy_uj;
    } zones[] = {
        {"intel-rapl:a", "package-0", 3780000},
        {"intel-rapl:a:0", "core", 840000},
        {"intel-rapl:a/intel-rapl:a:0", "core", 840000},
        {"intel-rapl:a/intel-rapl:a:1", "uncore", 210000},
        {"intel-rapl/intel-rapl:a", "package-0", 3780000},
        {"intel-rapl/intel-rapl:1", "psys", 9610000},
        {"intel-rapl-mmio:0", "package-0", 3930000},
    };

    for (size_t i = 0; i < JM_COUNT(zones); i++)
        put_zone(zones[i].zone, zones[i].name, RANGE_UJ);
    node_start();
    for (size_t i = 0; i < JM_COUNT(zones); i++)
        put_energy(zones[i].zone, zones[i].energy_uj);
    node_read(1);
    assert_int_equal(meters_count(node.meters), 4);
    assert_energy(JM_DOMAIN_NODE, 0, 9.61, "powercap");
    assert_energy(JM_DOMAIN_PACKAGE, 0, 3.78, "powercap");
    assert_energy(JM_DOMAIN_CORE, 0, 0.84, "powercap");
    assert_energy(JM_DOMAIN_UNCORE, 0, 0.21, "powercap");
}

static void a_psys_below_its_parts_is_not_the_node(void **state)
{
    put_zone("intel-rapl:0", "package-0", RANGE_UJ);
    put_zone("intel-rapl:1", "psys", RANGE_UJ);
    node_start();
    put_energy("intel-rapl:0", 200 * J);
    node_read(1);
    assert_int_equal(count_notes(JM_TOPIC_ENERGY), 0);
    put_energy("intel-rapl:0", 400 * J);
    put_energy("intel-rapl:1", 30 * J);
    node_read(2);
    assert_int_equal(energy(JM_DOMAIN_NODE, 0).quality, JM_QUALITY_MISSING);
    assert_note(JM_TOPIC_ENERGY, "less than the parts", "left out");
}

/* https://github.com/sustainable-computing-io/kepler/issues/2062 */
static void a_gauge_is_integrated(void **state)
{
    put("CPU power", HWMON "0/power1_label");
    put("22040000", HWMON "0/power1_input");
    put("fan power", HWMON "0/power2_label");
    put("5000000", HWMON "0/power2_input");
    node_start();
    node_read(10);
    assert_energy(JM_DOMAIN_PACKAGE, 0, 220.4, "hwmon");
    put("122040000", HWMON "0/power1_input");
    assert_near(meters_poll_s(node.meters), 0.25);
    node_ask_threads(10.25);
    meters_poll(node.meters, 10.25);
    node_read(11);
    assert_energy(JM_DOMAIN_PACKAGE, 0, 220.4 + 22.04 + 87.5, "hwmon");
    assert_int_equal(meters_count(node.meters), 1);
}

static void put_acpi_meter(int device, const char *label, uint64_t power_w)
{
    put("power_meter", HWMON "%d/device/name", device);
    put(label, HWMON "%d/device/power1_oem_info", device);
    put_number(power_w * J, HWMON "%d/device/power1_average", device);
    put("1000", HWMON "%d/device/power1_average_interval", device);
}

static void an_acpi_meter_is_the_node_once(void **state)
{
    put_acpi_meter(0, "Some vendor", 400);
    put_acpi_meter(1, "", 400);
    node_start();
    node_read(2);
    assert_energy(JM_DOMAIN_NODE, 0, 800, "hwmon");
    put_acpi_meter(0, "Some vendor", 4294967);
    node_read(3);
    assert_energy(JM_DOMAIN_NODE, 0, 800, "hwmon");
    assert_note(JM_TOPIC_ENERGY, "impossible", "left out");
}

static void grace_modules_contain_the_rest(void **state)
{
    put_grace();
    put_acpi_meter(0, "Module Power Socket 1", 600);
    put_acpi_meter(1, "Grace Power Socket 1", 200);
    put_acpi_meter(2, "Module Power Socket 0", 500);
    put_acpi_meter(3, "Grace Power Socket 0", 150);
    put_acpi_meter(4, "CPU Power Socket 0", 110);
    put_acpi_meter(5, "SysIO Power Socket 0", 4);
    node_start();
    node_read(1);
    assert_energy(JM_DOMAIN_NODE, 0, 1100, "hwmon");
    assert_energy(JM_DOMAIN_PACKAGE, 36, 150, "hwmon");
    assert_energy(JM_DOMAIN_PACKAGE, 2364, 200, "hwmon");
    assert_energy(JM_DOMAIN_CORE, 36, 110, "hwmon");
    assert_energy(JM_DOMAIN_UNCORE, 36, 4, "hwmon");
}

static void ampere_rails_add_up_for_each_socket(void **state)
{
    static const char *const rails[] = {"power1 CORE VRD", "power2 SoC",
                                        "power3 DIMM VRD1", "power4 DIMM VRD2"};

    for (unsigned socket = 0; socket < 2; socket++) {
        put("smpro_hwmon", HWMON "%u/name", socket);
        for (unsigned i = 0; i < JM_COUNT(rails); i++) {
            put(rails[i], HWMON "%u/power%u_label", socket, i + 1);
            put_number((100 * socket + i + 1) * J, HWMON "%u/power%u_input",
                       socket, i + 1);
        }
    }
    node_start();
    node_read(1);
    assert_energy(JM_DOMAIN_PACKAGE, 0, 3, "hwmon");
    assert_energy(JM_DOMAIN_DRAM, 1, 207, "hwmon");
}

static void amd_energy_gives_sockets_and_not_cores(void **state)
{
    put("Ecore000", HWMON "0/energy1_label");
    put("0", HWMON "0/energy1_input");
    put("Esocket1", HWMON "0/energy66_label");
    put("9000000000000", HWMON "0/energy66_input");
    node_start();
    put("9000150000000", HWMON "0/energy66_input");
    node_read(1);
    assert_energy(JM_DOMAIN_PACKAGE, 1, 150, "hwmon");
    assert_int_equal(meters_count(node.meters), 1);
}

static void put_cray(const char *node_text, const char *part_text)
{
    put(node_text, CRAY "energy");
    put(part_text, CRAY "cpu_energy");
    put(part_text, CRAY "memory_energy");
    put(part_text, CRAY "accel0_energy");
    put(part_text, CRAY "accel1_energy");
}

static void cray_has_the_node_and_its_parts(void **state)
{
    put_cray("1000000 J 17 us", "500 J 17 us");
    node.job_gpus = "1";
    node_start();
    put_cray("1000900 J 18 us", "700 J 18 us");
    node_read(1);
    assert_energy(JM_DOMAIN_NODE, 0, 900, "cray");
    assert_energy(JM_DOMAIN_PACKAGE, 0, 200, "cray");
    assert_energy(JM_DOMAIN_DRAM, 0, 200, "cray");
    assert_energy(JM_DOMAIN_GPU, 1, 200, "cray");
    assert_int_equal(energy(JM_DOMAIN_GPU, 0).flags, JM_METER_FOREIGN);
    assert_int_equal(energy(JM_DOMAIN_GPU, 1).flags, 0);
}

static void crays_sum_of_sockets_never_stands_beside_one(void **state)
{
    put_cray("0 J", "0 J");
    put_zone("intel-rapl:0", "package-0", RANGE_UJ);
    put_zone("intel-rapl:1", "package-1", RANGE_UJ);
    node_start();
    put_cray("900 J", "200 J");
    put_energy("intel-rapl:1", 100 * J);
    node_read(1);
    assert_int_equal(energy(JM_DOMAIN_PACKAGE, 0).quality, JM_QUALITY_MISSING);
}

static void stated_watts_give_an_estimate(void **state)
{
    struct jm_meter estimate;

    node.idle_watts = 100;
    node.full_watts = 300;
    put_zone("intel-rapl:0", "package-0", RANGE_UJ);
    node_start();
    usleep(20000);
    node_read(60);
    estimate = energy(JM_DOMAIN_NODE, 0);
    assert_int_equal(estimate.quality, JM_QUALITY_ESTIMATED);
    assert_true(estimate.total >= 1.99);
    put_energy("intel-rapl:0", 7 * J);
    node_read(61);
    assert_false(has_meter(JM_METER_ENERGY, JM_DOMAIN_NODE, 0, JM_NONE));
}

static void no_meter_has_one_remedy(void **state)
{
    put_x86("AuthenticAMD", 0x19, 1, 128);
    node_start();
    assert_note(JM_TOPIC_ENERGY, "no energy meter", "modprobe rapl");
    node_reset();
    put("flags\t: fpu hypervisor", "proc/cpuinfo");
    node_start();
    assert_note(JM_TOPIC_ENERGY, "virtual machine", "[node] idle_watts");
    node_reset();
    node.idle_watts = 300;
    node.full_watts = 100;
    node_start();
    assert_note(JM_TOPIC_ENERGY, "no estimate", "at most full_watts");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        node_test(perf_counts_where_powercap_is_stuck),
        node_test(a_stuck_source_gives_way),
        node_test(a_refused_source_gives_way_or_says_why),
        node_test(an_unreadable_package_is_a_gap),
        node_test(amd_dies_share_one_counter),
        node_test(intel_dies_add_up_and_psys_does_not),
        node_test(the_unit_is_the_kernels),
        node_test(zones_are_known_by_name_and_appear_once),
        node_test(a_psys_below_its_parts_is_not_the_node),
        node_test(a_gauge_is_integrated),
        node_test(an_acpi_meter_is_the_node_once),
        node_test(grace_modules_contain_the_rest),
        node_test(ampere_rails_add_up_for_each_socket),
        node_test(amd_energy_gives_sockets_and_not_cores),
        node_test(cray_has_the_node_and_its_parts),
        node_test(crays_sum_of_sockets_never_stands_beside_one),
        node_test(stated_watts_give_an_estimate),
        node_test(no_meter_has_one_remedy),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
