/* AMD's GPUs, and whose GPUs are. NVML is tested in gpus.bats. */
#include <stdlib.h>

#include "spank/sensors/meters/job_gpus.h"
#include "tests/unit/fake_node.h"

#define HWMON "sys/class/hwmon/hwmon"

static void put_card(int device, const char *address, const char *file,
                     uint64_t power_w)
{
    char path[64];

    put("amdgpu", HWMON "%d/name", device);
    snprintf(path, sizeof(path), HWMON "%d/device", device);
    put_link(address, path);
    if (file)
        put_number(power_w * 1000000, HWMON "%d/%s", device, file);
}

static void cards_are_numbered_by_address(void **state)
{
    put_card(0, "../0000:d1:00.0", "power1_input", 300);
    put_card(1, "../0000:c6:00.0", NULL, 0);
    put_card(2, "../0000:c1:00.0", "power1_average", 100);
    put("999000000", HWMON "2/power1_input");
    node.job_gpus = "2,3";
    node_start();
    node_read(2);
    assert_int_equal(meters_count(node.meters), 2);
    assert_near(energy(JM_DOMAIN_GPU, 0).total, 200);
    assert_int_equal(energy(JM_DOMAIN_GPU, 0).flags, JM_METER_FOREIGN);
    assert_near(energy(JM_DOMAIN_GPU, 2).total, 600);
    assert_int_equal(energy(JM_DOMAIN_GPU, 2).flags, 0);
    assert_note(JM_TOPIC_ENERGY, "no energy meter", "modprobe rapl");
}

static void an_apu_is_its_package_again(void **state)
{
    put_card(0, "../0000:c1:00.0", "power1_input", 25);
    put("vddnb", HWMON "0/in1_label");
    put_zone("intel-rapl:0", "package-0", 0);
    node_start();
    node_read(1);
    assert_near(energy(JM_DOMAIN_PACKAGE, 0).total, 25);
    put_energy("intel-rapl:0", 48000000);
    node_read(2);
    assert_near(energy(JM_DOMAIN_PACKAGE, 0).total, 48);
    assert_int_equal(meters_count(node.meters), 1);
}

static void set_variable(const char *name, const char *value)
{
    assert_int_equal(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

static void whose_gpus_they_are(void **state)
{
    static const struct {
        enum gpu_maker maker;
        unsigned owned; /* a bit for each of four */
        const char *slurm, *cuda, *rocr, *hip;
    } cases[] = {
        {GPU_NVIDIA, 0xf, NULL, NULL, "0", NULL},
        {GPU_NVIDIA, 0x0, NULL, "", NULL, NULL},
        {GPU_NVIDIA, 0x0, NULL, "NoDevFiles", NULL, NULL},
        {GPU_NVIDIA, 0x5, NULL, "2, 0,-1,1", NULL, NULL},
        {GPU_NVIDIA, 0x8, NULL, "GPU-3a,10", NULL, NULL},
        {GPU_NVIDIA, 0x6, "1,2", "", NULL, NULL},
        {GPU_NVIDIA, 0x0, "", "0", NULL, NULL},
        {GPU_AMD, 0xc, NULL, "2,3", "2,3", NULL},
        {GPU_AMD, 0x8, NULL, NULL, "2,3", "1"},
        {GPU_AMD, 0x2, NULL, "1", NULL, NULL},
    };

    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        struct machine machine = {.job_gpus = cases[i].slurm};
        unsigned owned = 0;

        set_variable("CUDA_VISIBLE_DEVICES", cases[i].cuda);
        set_variable("ROCR_VISIBLE_DEVICES", cases[i].rocr);
        set_variable("HIP_VISIBLE_DEVICES", cases[i].hip);
        for (int32_t n = 0; n < 4; n++) {
            struct gpu gpu = {cases[i].maker, n, n, ""};

            snprintf(gpu.uuid, sizeof(gpu.uuid), "GPU-%dabc", n);
            owned |= (unsigned)job_gpus_has(&machine, &gpu) << n;
        }
        assert_int_equal(owned, cases[i].owned);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        node_test(cards_are_numbered_by_address),
        node_test(an_apu_is_its_package_again),
        cmocka_unit_test(whose_gpus_they_are),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
