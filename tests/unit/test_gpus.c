/* Which GPUs a node has, whose they are, and which meter covers each. NVML is
 * tested in gpus.bats.
 */
#include <math.h>
#include <stdlib.h>

#include "spank/sensors/gpus/job_gpus.h"
#include "tests/unit/fake_node.h"

#define HWMON "sys/class/hwmon/hwmon"
#define CRAY "sys/cray/pm_counters/"
#define MI250 "0x740c"
#define MI300A "0x74a0"
#define MICRO UINT64_C(1000000)

static void put_card(int device, const char *driver, unsigned bus,
                     const char *id)
{
    char path[64], target[64];

    put(driver, HWMON "%d/name", device);
    put(id, "sys/devices/0000:%02x:00.0/device", bus);
    snprintf(path, sizeof(path), HWMON "%d/device", device);
    snprintf(target, sizeof(target), "../../../devices/0000:%02x:00.0", bus);
    put_link(target, path);
}

static void put_nvidia(unsigned bus, unsigned minor)
{
    char text[128];

    snprintf(
        text, sizeof(text),
        "Model: \t\t Some GPU\nGPU UUID: \t GPU-%xabc\nDevice Minor: \t %u",
        bus, minor);
    put("0x10de", "sys/bus/pci/drivers/nvidia/0000:%02x:00.0/vendor", bus);
    put(text, "proc/driver/nvidia/gpus/0000:%02x:00.0/information", bus);
}

static void cards_are_numbered_by_address(void **state)
{
    put_card(0, "amdgpu", 0xd1, "0x74a1");
    put_number(300 * MICRO, HWMON "0/power1_input");
    put("40", HWMON "0/device/gpu_busy_percent");
    put("1000", HWMON "0/device/mem_info_vram_used");
    put_card(1, "amdgpu", 0xc6, MI250);
    put("0", HWMON "1/power1_average");
    put_card(2, "amdgpu", 0xc1, MI250);
    put_number(100 * MICRO, HWMON "2/power1_average");
    put_number(999 * MICRO, HWMON "2/power1_input");
    node.job_gpus = "2";
    node_start();
    node_read(2);
    assert_near(energy(JM_DOMAIN_GPU, 0).total, 200);
    assert_int_equal(energy(JM_DOMAIN_GPU, 0).flags, JM_METER_FOREIGN);
    assert_false(has_meter(JM_METER_ENERGY, JM_DOMAIN_GPU, 1, JM_NONE));
    assert_near(energy(JM_DOMAIN_GPU, 2).total, 600);
    assert_int_equal(energy(JM_DOMAIN_GPU, 2).flags, 0);
    assert_true(has_meter(JM_METER_GPU_UTILIZATION, JM_DOMAIN_GPU, 2, JM_NONE));
    assert_true(has_meter(JM_METER_GPU_MEMORY, JM_DOMAIN_GPU, 2, JM_NONE));
    assert_note(JM_TOPIC_ENERGY, "no energy meter", "modprobe rapl");
}

static void an_apu_is_its_package_again(void **state)
{
    put_card(0, "amdgpu", 0xc1, "0x15bf");
    put_number(25 * MICRO, HWMON "0/power1_input");
    put("vddnb", HWMON "0/in1_label");
    put_zone("intel-rapl:0", "package-0", 0);
    node_start();
    node_read(1);
    assert_near(energy(JM_DOMAIN_PACKAGE, 0).total, 25);
    put_energy("intel-rapl:0", 48000000);
    node_read(2);
    assert_near(energy(JM_DOMAIN_PACKAGE, 0).total, 48);
    assert_false(has_meter(JM_METER_ENERGY, JM_DOMAIN_GPU, 0, JM_NONE));
}

static void set_variable(const char *name, const char *value)
{
    assert_int_equal(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

/* A bit for each of the job's, in the order of the bus, and 0x10 for one that
 * is unknown.
 */
static unsigned find_owned(void)
{
    static struct gpu_list list;
    unsigned owned = 0;

    node_start();
    gpu_list_find(&list, &node.machine);
    job_gpus_mark(&list, &node.machine);
    for (size_t i = 0; i < list.count; i++)
        owned |= (unsigned)list.gpus[i].is_jobs << i;
    return owned | (list.job_has_unknown ? 0x10 : 0);
}

static void the_environment_names_them_without_slurm(void **state)
{
    static const struct {
        bool is_nvidia;
        unsigned owned;
        const char *slurm, *cuda, *rocr, *hip;
    } cases[] = {
        {true, 0xf, NULL, NULL, "0", NULL},
        {true, 0x0, NULL, "", NULL, NULL},
        {true, 0x0, NULL, "NoDevFiles", NULL, NULL},
        {true, 0x5, NULL, "2, 0,-1,1", NULL, NULL},
        {true, 0x8, NULL, "GPU-3a,10", NULL, NULL},
        {true, 0x10, NULL, "MIG-3a", NULL, NULL},
        {true, 0x6, "1,2", "", NULL, NULL},
        {true, 0x0, "", "0", NULL, NULL},
        {true, 0x18, "3,4", NULL, NULL, NULL},
        {false, 0xc, NULL, "2,3", "2,3", NULL},
        {false, 0x8, NULL, NULL, "2,3", "1"},
        {false, 0x2, NULL, "1", NULL, NULL},
    };

    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        set_variable("CUDA_VISIBLE_DEVICES", cases[i].cuda);
        set_variable("ROCR_VISIBLE_DEVICES", cases[i].rocr);
        set_variable("HIP_VISIBLE_DEVICES", cases[i].hip);
        for (unsigned n = 0; n < 4; n++) {
            if (cases[i].is_nvidia)
                put_nvidia(n, n);
            else
                put_card((int)n, "amdgpu", n, "0x74a1");
        }
        node.job_gpus = cases[i].slurm;
        assert_int_equal(find_owned(), cases[i].owned);
        node_reset();
    }
    unsetenv("CUDA_VISIBLE_DEVICES");
}

static void slurms_numbers_follow_gres_conf(void **state)
{
    static const unsigned minors[] = {2, 10, 0, 1};
    static const struct {
        const char *gres;
        unsigned first; /* the bit of Slurm's GPU 0 */
    } cases[] = {
        {"", 0x4},
        {"AutoDetect=nvml", 0x1},
        {"autodetect = NVIDIA", 0x4},
        {"Name=gpu File=/dev/nvidia[1-2] # the first drives a screen", 0x8},
        {"Name=gpu Type=a100 File=/dev/nvidia10\r\nName=gpu File=/dev/nvidia2",
         0x1},
        {"NodeName=n[1-4] AutoDetect=off Name=gpu File=/dev/nvidia1\n"
         "NodeName=n[5-8] Name=gpu File=/dev/nvidia0\nAutoDetect=nvml",
         0x8},
        {"AutoDetect=nvml\nName=gpu File=/dev/nvidia0,/dev/nvidia10", 0x2},
    };

    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        for (unsigned bus = 0; bus < JM_COUNT(minors); bus++)
            put_nvidia(bus, minors[bus]);
        put("", "slurm.conf");
        put(cases[i].gres, "gres.conf");
        node.job_gpus = "0";
        assert_int_equal(find_owned(), cases[i].first);
        node_reset();
    }
}

enum design {
    DESIGN_APU,
    DESIGN_TWO_DIES,
    DESIGN_AMD,
    DESIGN_INTEL,
    DESIGN_COUNT
};

/* Each piece of silicon draws a power of two, so a sum tells what is in it. */
struct mix {
    enum design design;
    unsigned count; /* of packages, and of modules */
    bool rapl, cray, driver_meters;
};

static uint64_t package_w(unsigned n)
{
    return UINT64_C(16) << n;
}

static uint64_t module_w(const struct mix *mix, unsigned n)
{
    return mix->design == DESIGN_APU ? package_w(n) : UINT64_C(256) << n;
}

static void put_devices(const struct mix *mix)
{
    static const char *const ids[] = {MI300A, MI250, "0x74a1", "0x0bd5"};
    const char *driver = mix->design == DESIGN_INTEL ? "i915" : "amdgpu";

    for (unsigned n = 0; n < mix->count; n++) {
        put_card((int)(9 - n), driver, 2 * n, ids[mix->design]);
        if (mix->design == DESIGN_TWO_DIES)
            put_card((int)n, driver, 2 * n + 1, MI250);
    }
}

/* Returns the node's power. */
static uint64_t put_readings(const struct mix *mix, uint64_t time_s)
{
    uint64_t packages_w = 0, modules_w = 0;

    for (unsigned n = 0; n < mix->count; n++) {
        char zone[32], name[32];

        snprintf(zone, sizeof(zone), "intel-rapl:%u", n);
        snprintf(name, sizeof(name), "package-%u", n);
        if (mix->rapl) {
            put_zone(zone, name, 0);
            put_energy(zone, package_w(n) * time_s * MICRO);
        }
        if (mix->cray)
            put_number(module_w(mix, n) * time_s, CRAY "accel%u_energy", n);
        if (mix->driver_meters && mix->design == DESIGN_INTEL)
            put_number(module_w(mix, n) * time_s * MICRO,
                       HWMON "%u/energy1_input", 9 - n);
        else if (mix->driver_meters)
            put_number(module_w(mix, n) * MICRO, HWMON "%u/power1_input",
                       9 - n);
        packages_w += package_w(n);
        modules_w += mix->design == DESIGN_APU ? 0 : module_w(mix, n);
    }
    if (mix->cray && mix->design != DESIGN_APU)
        put_number(packages_w * time_s, CRAY "cpu_energy");
    return packages_w + modules_w;
}

static void check_mix(const struct mix *mix)
{
    uint64_t node_w, counted_w = 0;
    bool has_gap = false, has_package = false;

    put_devices(mix);
    put_readings(mix, 0);
    node_start();
    node_w = put_readings(mix, 4);
    node_read(4);
    for (size_t i = 0; i < meters_count(node.meters); i++) {
        struct jm_meter meter = meters_get(node.meters, i);
        uint64_t power_w;

        if (meter.kind != JM_METER_ENERGY || meters_is_spare(node.meters, i))
            continue;
        has_gap |= isnan(meter.total) != 0;
        if (isnan(meter.total))
            continue;
        power_w = (uint64_t)llround(meter.total / 4);
        has_package |= meter.domain == JM_DOMAIN_PACKAGE;
        assert_int_equal(counted_w & power_w, 0);
        counted_w |= power_w;
    }
    assert_int_equal(counted_w & ~node_w, 0);
    if (counted_w != node_w) {
        assert_true(has_gap || !has_package);
        assert_true(count_notes(JM_TOPIC_ENERGY) > 0);
    }
}

static void no_silicon_counts_twice_or_is_dropped_in_silence(void **state)
{
    unsigned short seed[3] = {1, 2, 3};

    for (int round = 0; round < 200; round++) {
        struct mix mix = {.design =
                              (enum design)(nrand48(seed) % DESIGN_COUNT)};

        mix.count = 1 + (unsigned)nrand48(seed) % 4;
        mix.rapl = nrand48(seed) % 2;
        mix.cray = nrand48(seed) % 2;
        mix.driver_meters = nrand48(seed) % 2;
        /* The site leaves one source out, and prefers one. */
        node.meter_places[nrand48(seed) % JM_SOURCE_COUNT] = JM_SOURCE_OFF;
        node.meter_places[nrand48(seed) % JM_SOURCE_COUNT] = 1;
        check_mix(&mix);
        node_reset();
    }
}

static void a_second_die_alone_is_a_gap(void **state)
{
    put_devices(&(struct mix){DESIGN_TWO_DIES, 1});
    put_number(500 * MICRO, HWMON "9/power1_average");
    put_zone("intel-rapl:0", "package-0", 0);
    node.job_gpus = "1";
    node_start();
    put_energy("intel-rapl:0", MICRO);
    node_read(1);
    assert_int_equal(energy(JM_DOMAIN_GPU, 1).quality, JM_QUALITY_MISSING);
    assert_note(JM_TOPIC_ENERGY, "only the second die", "first die");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        node_test(cards_are_numbered_by_address),
        node_test(an_apu_is_its_package_again),
        node_test(slurms_numbers_follow_gres_conf),
        node_test(no_silicon_counts_twice_or_is_dropped_in_silence),
        node_test(a_second_die_alone_is_a_gap),
        node_test(the_environment_names_them_without_slurm),
    };

    unsetenv("CUDA_VISIBLE_DEVICES");
    unsetenv("ROCR_VISIBLE_DEVICES");
    unsetenv("HIP_VISIBLE_DEVICES");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
