/* The node's power from its BMC, through the kernel's IPMI driver. */
#include <fcntl.h>
#include <linux/ipmi.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "spank/sensors/meters/shared_power.h"

#define DEVICE "dev/ipmi0"
#define REPLY_TIMEOUT_MS 6000
#define COMPLETION_INVALID_COMMAND 0xc1

/* DCMI's Get Power Reading. The offsets count the completion code. */
#define DCMI_NETFN 0x2c
#define DCMI_COMMAND 0x02
#define DCMI_GROUP 0xdc
#define DCMI_WATTS_AT 2
#define DCMI_TIME_AT 10
#define DCMI_STATE_AT 18
#define DCMI_MEASURING 0x40
/* A reply whose time and watts stay the same for so long is a stale one. */
#define FROZEN_S 10.0

/* The energy counter of Lenovo's SD650. */
#define XCC_NETFN 0x3a
#define XCC_COMMAND 0x32
#define XCC_REPLY_BYTES 15
#define XCC_JOULES_AT 3
#define XCC_TIME_AT 9
#define XCC_GAP_MAX_S 10.0
#define XCC_NAME "xcc"

struct reply {
    unsigned char bytes[IPMI_MAX_MSG_LENGTH];
    size_t size;
};

/* Returns an errno, or 0. Each request opens the device anew, so a reply that
 * comes too late cannot be taken for that of the next.
 */
static int ask_bmc(const struct machine *machine, struct ipmi_msg message,
                   struct reply *reply)
{
    struct ipmi_system_interface_addr bmc = {
        .addr_type = IPMI_SYSTEM_INTERFACE_ADDR_TYPE,
        .channel = IPMI_BMC_CHANNEL};
    struct ipmi_req request = {
        .addr = (unsigned char *)&bmc, .addr_len = sizeof(bmc), .msg = message};
    struct ipmi_addr sender;
    struct ipmi_recv received = {
        .addr = (unsigned char *)&sender,
        .addr_len = sizeof(sender),
        .msg = {.data = reply->bytes, .data_len = sizeof(reply->bytes)},
    };
    struct pollfd device = {
        openat(machine->root_fd, DEVICE, O_RDWR | O_CLOEXEC), POLLIN, 0};
    int error = 0;

    if (device.fd < 0)
        return errno;
    if (ioctl(device.fd, IPMICTL_SEND_COMMAND, &request) < 0)
        error = EIO;
    else if (poll(&device, 1, REPLY_TIMEOUT_MS) <= 0)
        error = ETIMEDOUT;
    else if (ioctl(device.fd, IPMICTL_RECEIVE_MSG_TRUNC, &received) < 0
             || received.recv_type != IPMI_RESPONSE_RECV_TYPE
             || received.msg.data_len == 0)
        error = EPROTO;
    else if (reply->bytes[0] != 0)
        error = reply->bytes[0] == COMPLETION_INVALID_COMMAND ? ENOTSUP : EIO;
    close(device.fd);
    reply->size = received.msg.data_len;
    return error;
}

static double little_endian(const struct reply *reply, size_t at, size_t size)
{
    uint32_t number = 0;

    while (size-- > 0)
        number = number << 8 | reply->bytes[at + size];
    return number;
}

/* Takes the present watts. The reply has a mean too, but over a time that the
 * BMC chooses, and that can be most of an hour.
 */
static int ask_dcmi(const struct machine *machine, struct power_answer *answer)
{
    unsigned char data[] = {DCMI_GROUP, 0x01, 0, 0};
    struct reply reply = {0};
    int error =
        ask_bmc(machine,
                (struct ipmi_msg){DCMI_NETFN, DCMI_COMMAND, sizeof(data), data},
                &reply);
    double power_w = little_endian(&reply, DCMI_WATTS_AT, 2);
    double bmc_time_s = little_endian(&reply, DCMI_TIME_AT, 4);

    if (error)
        return error;
    if (reply.size <= DCMI_STATE_AT || reply.bytes[1] != DCMI_GROUP)
        return EPROTO;
    if (!(reply.bytes[DCMI_STATE_AT] & DCMI_MEASURING))
        return ENOTSUP;
    /* Some BMCs have no clock. */
    if (power_w != answer->power_w || bmc_time_s != answer->source_time_s
        || bmc_time_s == 0)
        answer->changed_time_s = answer->time_s;
    answer->power_w = power_w;
    answer->source_time_s = bmc_time_s;
    return answer->time_s - answer->changed_time_s > FROZEN_S ? ESTALE : 0;
}

/* Four bytes of whole units, and two of thousandths. */
static double xcc_number(const struct reply *reply, size_t at)
{
    return little_endian(reply, at, 4) + 1e-3 * little_endian(reply, at + 4, 2);
}

/* The power is the counter's growth since the last answer. Where that is not
 * known, as at the start and at a wrap, DCMI stands in.
 */
static int ask_xcc(const struct machine *machine, struct power_answer *answer)
{
    unsigned char data[] = {4, 2, 0, 0, 0};
    struct power_answer last = *answer, dcmi = {.time_s = answer->time_s};
    struct reply reply = {0};
    double elapsed_s;
    int error;

    if (ask_bmc(machine,
                (struct ipmi_msg){XCC_NETFN, XCC_COMMAND, sizeof(data), data},
                &reply)
            != 0
        || reply.size != XCC_REPLY_BYTES)
        return ask_dcmi(machine, answer);
    answer->energy_j = xcc_number(&reply, XCC_JOULES_AT);
    answer->source_time_s = xcc_number(&reply, XCC_TIME_AT);
    elapsed_s = answer->source_time_s - last.source_time_s;
    if (elapsed_s > 0 && elapsed_s <= XCC_GAP_MAX_S && last.energy_j > 0
        && answer->energy_j > last.energy_j) {
        answer->power_w = (answer->energy_j - last.energy_j) / elapsed_s;
        return 0;
    }
    error = ask_dcmi(machine, &dcmi);
    answer->power_w = dcmi.power_w;
    return error == ENOTSUP ? EAGAIN : error;
}

static int ask(const struct machine *machine, const char *method,
               struct power_answer *answer)
{
    return strcmp(method, XCC_NAME) == 0 ? ask_xcc(machine, answer)
                                         : ask_dcmi(machine, answer);
}

/* Another maker's BMC may mean something else by Lenovo's command. */
static bool is_sd650(const struct machine *machine)
{
    char product[128];

    return machine_read_text(machine, product, sizeof(product),
                             "sys/class/dmi/id/product_name")
               == 0
           && strstr(product, "ThinkSystem SD650");
}

static void open_bmc(const struct machine *machine, struct meters *meters)
{
    struct shared_power source = {.ask = ask};

    if (faccessat(machine->root_fd, DEVICE, R_OK | W_OK, 0) < 0) {
        if (errno == EACCES)
            meters_unavailable(meters,
                               "use srun --joulemark, which reads it as root",
                               "only root may ask the BMC through /" DEVICE);
        return;
    }
    if (is_sd650(machine))
        snprintf(source.argument, sizeof(source.argument), XCC_NAME);
    shared_power_register(machine, meters, &source, "ipmi", true);
}

static const struct sensor_failure failures[] = {
    {ENOTSUP, "the BMC does not measure the node's power for DCMI",
     "see what \"ipmitool dcmi power reading\" says"},
    {ESTALE, "the BMC repeats an old reading of the node's power",
     "that time is left out; restart the BMC"},
    {ERANGE, "the BMC gives an impossible power",
     "it is left out; see what \"ipmitool dcmi power reading\" says"},
    {0},
};

const struct sensor ipmi_sensor = {
    .name = "ipmi",
    .choice = JM_SOURCE_IPMI,
    .capability = CAPABILITY_PROCESSOR_ENERGY,
    .may_block = true,
    .failures = failures,
    .open = open_bmc,
    .read = shared_power_read,
    .close = free,
};
