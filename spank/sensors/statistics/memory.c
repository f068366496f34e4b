/* The memory that the node's programs hold. The page cache is left out, since
 * the kernel gives it up when programs need the room.
 */
#include <math.h>
#include <stdlib.h>

#include "common/text_file.h"
#include "spank/sensors/statistics/scan.h"

static void list_memory(const struct machine *machine, struct scan *scan)
{
    const char *anonymous, *shared;
    char text[4096];
    double bytes;

    if (machine_read_text(machine, text, sizeof(text), "proc/meminfo") < 0)
        return;
    anonymous = text_file_field(text, "AnonPages");
    shared = text_file_field(text, "Shmem");
    if (!anonymous || !shared)
        return;
    bytes = 1024 * (strtod(anonymous, NULL) + strtod(shared, NULL));
    scan_add(scan, "memory", &bytes, NAN);
}

const struct scan_sensor memory_sensor = {
    .source = "meminfo",
    .domain = JM_DOMAIN_NODE,
    .kinds = {JM_METER_MEMORY},
    .kind_count = 1,
    .list_devices = list_memory,
};
