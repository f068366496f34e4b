/* Network and file-system traffic, from files as the kernel writes them. */
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "spank/sensors/statistics/statistics.h"
#include "tests/unit/fake_node.h"

#define IB_PORT "sys/class/infiniband/mlx5_0/ports/%d/counters/port_%s_data"
#define SOFT_PORT "sys/class/infiniband/rxe0/ports/1/counters/port_%s_data"
#define LLITE "sys/kernel/debug/lustre/llite/scratch-ffff8801/stats"

static struct scan scan;

static void begin(enum jm_domain domain)
{
    size_t i = 0;

    while (scan_sensors[i]->domain != domain)
        i++;
    node_start();
    scan_init(&scan, scan_sensors[i]);
    scan_run(&scan, &node.machine, 0);
}

static void assert_totals_at(double time_s, double in, double out)
{
    scan_run(&scan, &node.machine, time_s);
    assert_near(scan.result.meters[0].total, in);
    assert_near(scan.result.meters[1].total, out);
}

static void assert_cause(const char *part)
{
    const char *cause = scan.result.note.cause;

    assert_string_equal(strstr(cause, part) ? part : cause, part);
}

static int teardown(void **state)
{
    scan_release(&scan);
    return node_teardown(state);
}

static void put_interface(const char *name, uint64_t received, uint64_t sent)
{
    put_number(received, "sys/class/net/%s/statistics/rx_bytes", name);
    put_number(sent, "sys/class/net/%s/statistics/tx_bytes", name);
}

static void put_device(const char *name, unsigned type)
{
    put_number(type, "sys/class/net/%s/type", name);
    put("0x15b3", "sys/class/net/%s/device/vendor", name);
}

static void ethernet_counts_each_byte_once(void **state)
{
    static const char *const repeats[] = {"lo",  "bond0", "bond0.7",
                                          "ib0", "hsn0",  "synthetic0"};

    for (size_t i = 0; i < JM_COUNT(repeats); i++) {
        put_interface(repeats[i], 0, 0);
        put("1", "sys/class/net/%s/type", repeats[i]);
    }
    put_device("ib0", 32);
    put_device("hsn0", 1);
    put("", "sys/class/net/hsn0/device/cxi/cxi0/dev");
    put_device("synthetic0", 1);
    put_link("../eth1", "sys/class/net/synthetic0/lower_eth1");
    put("bond0", "sys/class/net/bonding_masters");
    put_device("eth0", 1);
    put_device("eth1", 1);
    put_interface("eth0", 1000, 2000);
    put_interface("eth1", 50, 60);
    begin(JM_DOMAIN_ETHERNET);
    assert_true(isnan(scan.result.meters[0].total));
    assert_totals_at(1, 0, 0);

    put_interface("eth0", 1100, 2700);
    put_interface("eth1", 55, 66);
    for (size_t i = 0; i < JM_COUNT(repeats); i++)
        put_interface(repeats[i], 105, 706);
    assert_totals_at(2, 105, 706);
    assert_near(scan.result.meters[0].measured_s, 2);
    assert_string_equal(scan.result.note.cause, "");
}

static void what_the_node_lacks_is_no_meter(void **state)
{
    put_interface("lo", 1, 1);
    node_start();
    for (size_t i = 0; i < scan_sensor_count; i++) {
        scan_init(&scan, scan_sensors[i]);
        scan_run(&scan, &node.machine, 0);
        scan_run(&scan, &node.machine, 1);
        assert_false(scan.result.has_devices);
        assert_string_equal(scan.result.note.cause, "");
    }
}

static void put_port(int port, uint64_t received, uint64_t sent)
{
    put_number(received, IB_PORT, port, "rcv");
    put_number(sent, IB_PORT, port, "xmit");
}

static void infiniband_counts_in_units_of_four_bytes(void **state)
{
    put_port(1, 1ULL << 40, 10);
    put_port(2, 0, 0);
    put("1: DOWN", "sys/class/infiniband/siw0/ports/1/state");
    put("eth0", "sys/class/infiniband/rxe0/parent");
    put_number(0, SOFT_PORT, "rcv");
    put_number(0, SOFT_PORT, "xmit");
    begin(JM_DOMAIN_INFINIBAND);
    put_number(77, SOFT_PORT, "xmit");
    put_port(1, (1ULL << 40) + 1000, 20);
    put_port(2, 1, 2);
    assert_totals_at(1, 4004, 48);
}

static void an_interval_with_a_reset_is_left_out(void **state)
{
    put_port(1, 5000, 5000);
    begin(JM_DOMAIN_INFINIBAND);
    put_port(1, 6000, 6000);
    assert_totals_at(1, 4000, 4000);
    put_port(1, 10, 10);
    assert_totals_at(2, 4000, 4000);
    put_port(1, 110, 1ULL << 60);
    assert_totals_at(3, 4400, 4000);
    assert_near(scan.result.meters[0].measured_s, 2);
    assert_near(scan.result.meters[1].measured_s, 1);
    assert_true(scan.result.meters[0].flags & JM_METER_FAULTY);
    assert_cause("infiniband statistics of mlx5_0/ports/1 were reset");
}

static void a_port_that_cannot_be_read_is_never_zero(void **state)
{
    put_port(1, UINT32_MAX, 7);
    begin(JM_DOMAIN_INFINIBAND);
    scan_run(&scan, &node.machine, 1);
    assert_true(scan.result.has_devices && isnan(scan.result.meters[0].total));
    assert_cause("has only 32 bits");

    put_port(1, 100, 100);
    scan_run(&scan, &node.machine, 2);
    put("N/A (no PMA)", IB_PORT, 1, "rcv");
    scan_run(&scan, &node.machine, 3);
    assert_cause("cannot read /sys/class/infiniband/mlx5_0/ports/1/counters/");
    put_port(1, 300, 200);
    assert_totals_at(4, 800, 400);
    assert_near(scan.result.meters[0].measured_s, 2);
    assert_string_equal(scan.result.note.cause, "");
}

static void slingshot_counts_have_a_time(void **state)
{
#define TELEMETRY "sys/class/cxi/cxi0/device/telemetry/hni_sts_%s_ok_octets"
    put("100@1700000000.123456789", TELEMETRY, "rx");
    put("200@1700000000.123456789", TELEMETRY, "tx");
    begin(JM_DOMAIN_SLINGSHOT);
    put("150@1700000001.000000001", TELEMETRY, "rx");
    put("900@1700000001.000000001", TELEMETRY, "tx");
    assert_totals_at(1, 50, 700);
}

struct mount {
    const char *point;
    int device, age_s, read_bytes, written_bytes;
};

#define MOUNTS(...)                                                            \
    put_mounts((struct mount[]){__VA_ARGS__},                                  \
               sizeof((struct mount[]){__VA_ARGS__}) / sizeof(struct mount))

static void put_mounts(const struct mount *mounts, size_t count)
{
    char info[2048] = "20 1 0:30 / /proc/fs/nfsd rw - nfsd nfsd rw\n"
                      "21 1 0:31 / /a\\040-\\040nfs\\040b rw - fuse.nfs x rw\n";
    char stats[4096] = "device nfsd mounted on /proc/fs/nfsd with fstype nfsd\n"
                       "device x mounted on /a\\040-\\040nfs\\040b with fstype "
                       "fuse.nfs\n";

    for (const struct mount *one = mounts; one < mounts + count; one++) {
        snprintf(info + strlen(info), sizeof(info) - strlen(info),
                 "30 1 0:%d / %s rw shared:1 - nfs4 server:/ rw,vers=4.2\n",
                 one->device, one->point);
        snprintf(stats + strlen(stats), sizeof(stats) - strlen(stats),
                 "device server:/ mounted on %s with fstype nfs4 statvers=1.1\n"
                 "\topts:\trw,vers=4.2\n\tage:\t%d\n\tevents:\t1 2 3 \n"
                 "\tbytes:\t91 92 93 94 %d %d 97 98 \n"
                 "\tper-op statistics\n\t        NULL: 1 1 0 44 24 0 0 0 0\n\n",
                 one->point, one->age_s, one->read_bytes, one->written_bytes);
    }
    put(info, "proc/self/mountinfo");
    put(stats, "proc/self/mountstats");
}

static void nfs_counts_each_superblock_once(void **state)
{
    MOUNTS({"/home", 50, 900, 1000, 2000}, {"/bound", 50, 900, 1000, 2000});
    begin(JM_DOMAIN_NFS);
    MOUNTS({"/home", 50, 901, 1010, 2020}, {"/bound", 50, 901, 1010, 2020});
    assert_totals_at(1, 10, 20);
}

static void nfs_mounts_come_and_go(void **state)
{
    put_mounts(NULL, 0);
    begin(JM_DOMAIN_NFS);
    /* The second has counted since long before, in another namespace. */
    MOUNTS({"/auto", 51, 0, 300, 400}, {"/old", 52, 5000, 7000, 7000});
    assert_totals_at(1, 300, 400);
    /* A new mount has taken over the first one's device number. */
    MOUNTS({"/other", 51, 0, 5, 6}, {"/old", 52, 5001, 7010, 7000});
    assert_totals_at(2, 315, 406);
    put_mounts(NULL, 0);
    assert_totals_at(3, 315, 406);
    assert_near(scan.result.meters[0].measured_s, 3);
    assert_string_equal(scan.result.note.cause, "");

    put("30 1 0:50 / /home rw - nfs server:/ rw", "proc/self/mountinfo");
    scan_run(&scan, &node.machine, 4);
    assert_cause("did not match");
}

static void lustre_lines_are_absent_until_they_are_used(void **state)
{
    put("", "sys/fs/lustre/llite/scratch-ffff8801/uuid");
    begin(JM_DOMAIN_LUSTRE);
    assert_cause("Lustre is mounted, but");
    put("snapshot_time             1700000000.5 secs.nsecs\n"
        "open                      3 samples [usecs] 1 9 12 90",
        LLITE);
    scan_run(&scan, &node.machine, 1);
    put("snapshot_time             1700000001.5 secs.nsecs\n"
        "write_bytes               3 samples [bytes] 1 4096 5000 17592426\n"
        "lockless_read_bytes       1 samples [bytes] 77 77 77",
        LLITE);
    assert_totals_at(2, 0, 5000);
    put("snapshot_time             1700000002.5 secs.nsecs\n"
        "read_bytes                2 samples [bytes] 10 20 30\n"
        "write_bytes               4 samples [bytes] 1 4096 5001",
        LLITE);
    assert_totals_at(3, 30, 5001);
}

static sem_t may_scan;
static double scanned_bytes;

static void list_when_allowed(const struct machine *machine, struct scan *own)
{
    sem_wait(&may_scan);
    scanned_bytes += 100;
    scan_add(own, "port", &scanned_bytes, NAN);
}

/* If any of these calls waited for the scan, the test would never end. */
static void a_stuck_driver_holds_nothing_up(void **state)
{
    static const struct scan_sensor stuck = {"test",
                                             JM_DOMAIN_INFINIBAND,
                                             {JM_METER_NET_SENT},
                                             1,
                                             list_when_allowed};
    static const struct scan_sensor *const sensors[] = {&stuck};
    struct statistics *statistics;
    int ends[2];

    alarm(60);
    node_start();
    sem_init(&may_scan, 0, 0);
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    statistics = statistics_open(&node.machine, sensors, 1, &node.notes);
    statistics_request(statistics, 0);
    statistics_read(statistics, 0);
    statistics_read(statistics, 10);
    assert_false(statistics_has(statistics, 0));
    assert_note(JM_TOPIC_STATISTICS, "infiniband statistics took over 5 s",
                "dmesg");

    sem_post(&may_scan);
    sem_post(&may_scan);
    while (isnan(statistics_get(statistics, 0).total)) {
        usleep(1000);
        statistics_request(statistics, 10);
        statistics_read(statistics, 10);
    }
    assert_near(statistics_get(statistics, 0).total, 100);
    statistics_refresh(statistics, 11, clock_now_s() + 0.01, 60);
    statistics_close(statistics);

    /* The thread, which is stuck again, keeps none of our files open. */
    close(ends[1]);
    assert_int_equal(poll(&(struct pollfd){ends[0], POLLIN}, 1, -1), 1);
    close(ends[0]);
    alarm(0);
}

#define scan_test(test)                                                        \
    cmocka_unit_test_setup_teardown(test, node_setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        scan_test(ethernet_counts_each_byte_once),
        scan_test(what_the_node_lacks_is_no_meter),
        scan_test(infiniband_counts_in_units_of_four_bytes),
        scan_test(an_interval_with_a_reset_is_left_out),
        scan_test(a_port_that_cannot_be_read_is_never_zero),
        scan_test(slingshot_counts_have_a_time),
        scan_test(nfs_counts_each_superblock_once),
        scan_test(nfs_mounts_come_and_go),
        scan_test(lustre_lines_are_absent_until_they_are_used),
        scan_test(a_stuck_driver_holds_nothing_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
