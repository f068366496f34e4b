/* The traffic of the node's network ports. Each byte is counted once, at the
 * physical port.
 */
#include <limits.h>
#include <math.h>
#include <net/if_arp.h>
#include <string.h>

#include "spank/sensors/statistics/scan.h"

#define NET "sys/class/net"
#define INFINIBAND "sys/class/infiniband"
#define CXI "sys/class/cxi"
#define INFINIBAND_BYTES_PER_COUNT 4

/* Two files below a port's directory, which begin with a number. */
struct port_files {
    const char *names[2]; /* received and sent */
    double bytes_per_count;
    bool may_saturate;
};

/* A port without the files has no such counters, or has just been removed. */
static void add_port(const struct machine *machine, struct scan *scan,
                     const char *class, const char *port,
                     const struct port_files *files)
{
    double bytes[2];

    for (size_t i = 0; i < JM_COUNT(bytes); i++) {
        char path[PATH_MAX];
        uint64_t count;

        snprintf(path, sizeof(path), "%s/%s/%s", class, port, files->names[i]);
        if (machine_read_number(machine, &count, "%s", path) < 0) {
            if (errno != ENOENT)
                scan_fail_to_read(scan, path);
            return;
        }
        if (files->may_saturate && count == UINT32_MAX)
            scan_fail(scan, "use an adapter or firmware with extended counters",
                      "/%s has only 32 bits, and has stopped at its limit",
                      path);
        bytes[i] = (double)count * files->bytes_per_count;
    }
    scan_add(scan, port, bytes, NAN);
}

static bool has_lower_interface(const struct machine *machine, const char *name)
{
    char path[PATH_MAX];
    struct dir_list files;
    bool found = false;

    snprintf(path, sizeof(path), NET "/%s", name);
    files = machine_list(machine, path);
    for (size_t i = 0; i < files.count; i++)
        found |=
            strncmp(files.entries[i]->d_name, "lower_", strlen("lower_")) == 0;
    dir_list_release(&files);
    return found;
}

/* Bonds, VLANs, bridges and tunnels repeat the traffic of the ports below them,
 * and have no device. A cloud's synthetic interface has one, but includes the
 * traffic of its lower interface. IP over InfiniBand or Slingshot is part of
 * what those ports count.
 */
static bool is_ethernet_port(const struct machine *machine, const char *name)
{
    uint64_t type;

    return machine_has(machine, NET "/%s/device", name)
           && machine_read_number(machine, &type, NET "/%s/type", name) == 0
           && type == ARPHRD_ETHER
           && !machine_has(machine, NET "/%s/device/cxi", name)
           && !has_lower_interface(machine, name);
}

static void list_ethernet(const struct machine *machine, struct scan *scan)
{
    static const struct port_files files = {
        {"statistics/rx_bytes", "statistics/tx_bytes"}, 1, false};
    struct dir_list ports = machine_list(machine, NET);

    for (size_t i = 0; i < ports.count; i++)
        if (is_ethernet_port(machine, ports.entries[i]->d_name))
            add_port(machine, scan, NET, ports.entries[i]->d_name, &files);
    dir_list_release(&ports);
}

/* RoCE ports are here too. Their RDMA traffic bypasses the kernel, so it is not
 * in their Ethernet statistics. That of Soft-RoCE is, and such an adapter names
 * its interface in the file "parent".
 */
static void list_infiniband(const struct machine *machine, struct scan *scan)
{
    static const struct port_files files = {
        {"counters/port_rcv_data", "counters/port_xmit_data"},
        INFINIBAND_BYTES_PER_COUNT,
        true};
    struct dir_list adapters = machine_list(machine, INFINIBAND);

    for (size_t i = 0; i < adapters.count; i++) {
        const char *adapter = adapters.entries[i]->d_name;
        char path[PATH_MAX];
        struct dir_list ports;

        if (machine_has(machine, INFINIBAND "/%s/parent", adapter))
            continue;
        snprintf(path, sizeof(path), INFINIBAND "/%s/ports", adapter);
        ports = machine_list(machine, path);
        for (size_t j = 0; j < ports.count; j++) {
            snprintf(path, sizeof(path), "%s/ports/%s", adapter,
                     ports.entries[j]->d_name);
            add_port(machine, scan, INFINIBAND, path, &files);
        }
        dir_list_release(&ports);
    }
    dir_list_release(&adapters);
}

/* These files read "COUNT@TIME". */
static void list_slingshot(const struct machine *machine, struct scan *scan)
{
    static const struct port_files files = {
        {"device/telemetry/hni_sts_rx_ok_octets",
         "device/telemetry/hni_sts_tx_ok_octets"},
        1,
        false};
    struct dir_list ports = machine_list(machine, CXI);

    for (size_t i = 0; i < ports.count; i++)
        add_port(machine, scan, CXI, ports.entries[i]->d_name, &files);
    dir_list_release(&ports);
}

#define NETWORK_SENSOR(network, list)                                          \
    {                                                                          \
        .source = "sysfs", .domain = (network),                                \
        .kinds = {JM_METER_NET_RECEIVED, JM_METER_NET_SENT}, .kind_count = 2,  \
        .list_devices = (list)                                                 \
    }

const struct scan_sensor ethernet_sensor =
    NETWORK_SENSOR(JM_DOMAIN_ETHERNET, list_ethernet);
const struct scan_sensor infiniband_sensor =
    NETWORK_SENSOR(JM_DOMAIN_INFINIBAND, list_infiniband);
const struct scan_sensor slingshot_sensor =
    NETWORK_SENSOR(JM_DOMAIN_SLINGSHOT, list_slingshot);
