/* The whole node's power: from the BMC, a site's command or an ACPI meter. The
 * IPMI driver's calls are answered here, and its device is a plain file.
 */
#include <linux/ipmi.h>
#include <math.h>
#include <semaphore.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "spank/sensors/meters/shared_power.h"
#include "tests/unit/fake_node.h"

#define ACPI "sys/class/hwmon/hwmon0/device/"
#define MICRO UINT64_C(1000000)

static struct {
    unsigned char completion, state;
    unsigned power_w, time_s, energy_j;
    bool hangs;
    unsigned request_count;
    unsigned char netfn;
} bmc;
static sem_t bmc_hangs, bmc_may_answer;

static void put_little_endian(unsigned char *bytes, unsigned number,
                              size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)(number >> 8 * i);
}

static int take_request(const struct ipmi_msg *message)
{
    bmc.request_count++;
    bmc.netfn = message->netfn;
    if (message->netfn == 0x3a)
        return message->cmd == 0x32 && message->data_len == 5
                       && memcmp(message->data, "\4\2\0\0\0", 5) == 0
                   ? 0
                   : -1;
    return message->netfn == 0x2c && message->cmd == 2 && message->data_len == 4
                   && memcmp(message->data, "\xdc\1\0\0", 4) == 0
               ? 0
               : -1;
}

static void give_reply(struct ipmi_recv *reply)
{
    unsigned char *bytes = reply->msg.data;

    memset(bytes, 0, 19);
    reply->recv_type = IPMI_RESPONSE_RECV_TYPE;
    bytes[0] = bmc.completion;
    if (bmc.netfn == 0x3a) {
        reply->msg.data_len = 15;
        put_little_endian(bytes + 3, bmc.energy_j, 4);
        put_little_endian(bytes + 9, bmc.time_s, 4);
        return;
    }
    reply->msg.data_len = bmc.completion ? 1 : 19;
    bytes[1] = 0xdc;
    put_little_endian(bytes + 2, bmc.power_w, 2);
    put_little_endian(bytes + 8, 111, 2); /* the mean */
    put_little_endian(bytes + 10, bmc.time_s, 4);
    bytes[18] = bmc.state;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*): the linker's name */
int __wrap_ioctl(int fd, unsigned long request, void *argument);

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*) */
int __wrap_ioctl(int fd, unsigned long request, void *argument)
{
    if (bmc.hangs) {
        sem_post(&bmc_hangs);
        sem_wait(&bmc_may_answer);
    }
    if (request == IPMICTL_SEND_COMMAND)
        return take_request(&((struct ipmi_req *)argument)->msg);
    give_reply(argument);
    return 0;
}

static void put_bmc(unsigned power_w)
{
    memset(&bmc, 0, sizeof(bmc));
    bmc.power_w = power_w;
    bmc.state = 0x40;
    put("", "dev/ipmi0");
    put_zone("intel-rapl:0", "package-0", 0);
}

/* Makes the shared answer older, so that the next reading asks again. */
static void age_answer(double age_s)
{
    FILE *file = fopen(full_path("power-ipmi"), "r+e");
    struct power_answer answer;

    assert_non_null(file);
    assert_int_equal(fread(&answer, sizeof(answer), 1, file), 1);
    answer.time_s -= age_s;
    answer.changed_time_s -= age_s;
    rewind(file);
    assert_int_equal(fwrite(&answer, sizeof(answer), 1, file), 1);
    fclose(file);
}

/* The package draws 300 W. */
static void run_until(unsigned from_s, unsigned to_s)
{
    for (unsigned time_s = from_s + 1; time_s <= to_s; time_s++) {
        put_energy("intel-rapl:0", 300 * MICRO * time_s);
        node_read(time_s);
    }
}

static void dcmi_gives_the_present_watts(void **state)
{
    put_bmc(450);
    node_start();
    run_until(0, 30);
    assert_near(energy(JM_DOMAIN_NODE, 0).total, 450 * 30);
    assert_string_equal(energy(JM_DOMAIN_NODE, 0).source, "ipmi");
    assert_int_equal(energy(JM_DOMAIN_NODE, 0).quality, JM_QUALITY_MEASURED);
    assert_int_equal(count_notes(JM_TOPIC_ENERGY), 0);
}

static void a_short_job_gets_its_parts_and_the_excess(void **state)
{
    /* The BMC still shows the idle node, and then 150 W above the package. */
    put_bmc(200);
    node_start();
    run_until(0, 2);
    assert_near(energy(JM_DOMAIN_NODE, 0).total, 300 * 2);
    bmc.power_w = 450;
    age_answer(3);
    run_until(2, 8);
    assert_near(energy(JM_DOMAIN_NODE, 0).total, 450 * 8);
    assert_int_equal(energy(JM_DOMAIN_NODE, 0).quality, JM_QUALITY_ESTIMATED);
}

static void jobs_share_the_answers(void **state)
{
    struct notes notes = {0};
    struct meters *other;

    put_bmc(450);
    node_start();
    /* An answer stands for 2 s, however slow this test is. */
    const double start_s = clock_now_s();

    for (int i = 0; i < 20; i++) {
        other = meters_open(&node.machine, &notes);
        meters_refresh(other, 0, clock_now_s() + 60, 60);
        meters_close(other);
        assert_true(bmc.request_count <= 2 + (clock_now_s() - start_s) / 2);
    }
}

static void a_bad_reply_is_no_figure(void **state)
{
    static const struct {
        unsigned char completion, state;
        unsigned power_w;
    } cases[] = {{0xc1, 0x40, 450}, {0xc0, 0x40, 450}, {0, 0, 450},
                 {0, 0x40, 0},      {0, 0x40, 0xffff}, {0, 0x40, 100}};

    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        put_bmc(cases[i].power_w);
        bmc.completion = cases[i].completion;
        bmc.state = cases[i].state;
        node_start();
        run_until(0, 25);
        assert_true(!has_meter(JM_METER_ENERGY, JM_DOMAIN_NODE, 0, JM_NONE)
                    || isnan(energy(JM_DOMAIN_NODE, 0).total));
        node_reset();
    }
}

static void a_frozen_reply_is_left_out(void **state)
{
    put_bmc(450);
    bmc.time_s = 1700000000;
    node_start();
    run_until(0, 20);
    age_answer(11);
    run_until(20, 30);
    assert_near(energy(JM_DOMAIN_NODE, 0).measured_s, 20);
    assert_note(JM_TOPIC_ENERGY, "repeats an old reading", "restart the BMC");
}

/* If any of these calls waited for the BMC, the test would never end. */
static void a_bmc_that_hangs_holds_nothing_up(void **state)
{
    alarm(120);
    put_bmc(450);
    node_start();
    run_until(0, 20);
    bmc.hangs = true;
    age_answer(3);
    meters_request(node.meters, 20);
    sem_wait(&bmc_hangs);
    for (unsigned time_s = 21; time_s <= 40; time_s++) {
        put_energy("intel-rapl:0", 300 * MICRO * time_s);
        meters_request(node.meters, time_s);
        meters_read(node.meters, time_s);
    }
    assert_near(energy(JM_DOMAIN_NODE, 0).measured_s, 30);
    assert_near(energy(JM_DOMAIN_PACKAGE, 0).total, 300 * 40);
    assert_note(JM_TOPIC_ENERGY, "did not answer in time", "dmesg");
    alarm(0);
}

static void lenovos_counter_overrules_dcmi(void **state)
{
    put_bmc(450);
    put("ThinkSystem SD650 -[7X58CTO1WW]-", "sys/class/dmi/id/product_name");
    bmc.energy_j = 5000000;
    node_start();
    for (unsigned time_s = 0; time_s < 30; time_s += 3) {
        bmc.energy_j += 3 * 520;
        bmc.time_s += 3;
        age_answer(3);
        run_until(time_s, time_s + 3);
    }
    /* Only the first reading is DCMI's. */
    assert_true(fabs(energy(JM_DOMAIN_NODE, 0).total / (520 * 30) - 1) < 0.05);
}

static void start_with_command(const char *script, mode_t mode)
{
    static char path[PATH_MAX];
    char text[256];

    snprintf(text, sizeof(text), "#!/bin/sh\n%s", script);
    put(text, "watts");
    snprintf(path, sizeof(path), "%s", full_path("watts"));
    assert_int_equal(chmod(path, mode), 0);
    node.power_command = path;
    node_start();
    node_read(4);
    node_read(20);
}

static void a_command_prints_watts(void **state)
{
    static const struct {
        const char *script, *cause;
        mode_t mode;
    } failures[] = {
        {"echo 412", "a user could change it", 0757},
        {"echo 412", "cannot be run", 0644},
        {"echo 412,5", "did not print", 0755},
        {"echo 1.2 kW", "did not print", 0755},
        {"exit 1", "did not print", 0755},
        {"yes 1", "did not print", 0755},
        {"echo nan", "impossible", 0755},
    };

    start_with_command("printf ' 412.5 W\\r\\n'", 0755);
    assert_near(energy(JM_DOMAIN_NODE, 0).total, 412.5 * 20);
    assert_string_equal(energy(JM_DOMAIN_NODE, 0).source, "command");
    for (size_t i = 0; i < JM_COUNT(failures); i++) {
        node_reset();
        start_with_command(failures[i].script, failures[i].mode);
        assert_true(isnan(energy(JM_DOMAIN_NODE, 0).total));
        assert_note(JM_TOPIC_ENERGY, failures[i].cause, "");
    }
}

static void a_mean_over_more_than_the_job_is_not_used(void **state)
{
    put_zone("intel-rapl:0", "package-0", 0);
    put("power_meter", ACPI "name");
    put_number(900 * MICRO, ACPI "power1_average");
    put("10000", ACPI "power1_average_interval");
    node_start();
    run_until(0, 9);
    assert_true(isnan(energy(JM_DOMAIN_NODE, 0).total));
    assert_note(JM_TOPIC_ENERGY, "averages over a longer time", "left out");
    run_until(9, 99);
    assert_int_equal(energy(JM_DOMAIN_NODE, 0).quality, JM_QUALITY_ESTIMATED);
    run_until(99, 101);
    assert_int_equal(energy(JM_DOMAIN_NODE, 0).quality, JM_QUALITY_MEASURED);
    assert_int_equal(count_notes(JM_TOPIC_ENERGY), 0);
}

static void a_site_prefers_a_source_or_leaves_it_out(void **state)
{
    for (int is_off = 0; is_off < 2; is_off++) {
        put_bmc(450);
        put("power_meter", ACPI "name");
        put_number(is_off ? 500 * MICRO : 100 * MICRO, ACPI "power1_average");
        if (is_off)
            node.meter_places[JM_SOURCE_IPMI] = JM_SOURCE_OFF;
        else
            node.meter_places[JM_SOURCE_HWMON] = 1;
        node_start();
        run_until(0, 25);
        assert_string_equal(energy(JM_DOMAIN_NODE, 0).source, "hwmon");
        assert_int_equal(bmc.request_count == 0, is_off);
        node_reset();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        node_test(dcmi_gives_the_present_watts),
        node_test(a_short_job_gets_its_parts_and_the_excess),
        node_test(jobs_share_the_answers),
        node_test(a_bad_reply_is_no_figure),
        node_test(a_frozen_reply_is_left_out),
        node_test(lenovos_counter_overrules_dcmi),
        node_test(a_command_prints_watts),
        node_test(a_mean_over_more_than_the_job_is_not_used),
        node_test(a_site_prefers_a_source_or_leaves_it_out),
        /* Last, as its thread never ends. */
        node_test(a_bmc_that_hangs_holds_nothing_up),
    };

    sem_init(&bmc_hangs, 0, 0);
    sem_init(&bmc_may_answer, 0, 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
