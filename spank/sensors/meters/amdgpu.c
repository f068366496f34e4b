/* The power of AMD's GPUs, through the hwmon devices of their driver. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spank/sensors/meters/file_meter.h"
#include "spank/sensors/meters/job_gpus.h"

#define CLASS "sys/class/hwmon"
#define CARDS_MAX 64
#define MI300A_DEVICE_ID "0x74a0"

struct card {
    char address[NAME_MAX + 1]; /* on the PCI bus */
    const char *hwmon;
};

static void find_address(const struct machine *machine, struct card *card)
{
    char path[PATH_MAX];
    char target[PATH_MAX] = "";

    snprintf(path, sizeof(path), CLASS "/%s/device", card->hwmon);
    if (readlinkat(machine->root_fd, path, target, sizeof(target) - 1) > 0)
        snprintf(card->address, sizeof(card->address), "%s", basename(target));
}

/* Slurm and ROCm number GPUs by their addresses. */
static int compare_cards(const void *left, const void *right)
{
    const struct card *a = left, *b = right;
    int order = strcmp(a->address, b->address);

    return order ? order : strverscmp(a->hwmon, b->hwmon);
}

static bool file_says(const struct machine *machine, const char *hwmon,
                      const char *file, const char *expected)
{
    char text[32];

    return machine_read_text(machine, text, sizeof(text), CLASS "/%s/%s", hwmon,
                             file)
               == 0
           && strcmp(text, expected) == 0;
}

/* Only an APU has a northbridge voltage. */
static bool is_apu(const struct machine *machine, const struct card *card)
{
    return file_says(machine, card->hwmon, "in1_label", "vddnb")
           || file_says(machine, card->hwmon, "device/device",
                        MI300A_DEVICE_ID);
}

/* The second die of an MI250 has no reading: the first one's covers both. */
static void register_card(const struct machine *machine, struct meters *meters,
                          const struct card *card, struct counter_spec spec)
{
    static const char *const files[] = {"power1_average", "power1_input"};

    spec.gauge = true;
    for (size_t i = 0; i < JM_COUNT(files); i++) {
        uint64_t power_uw;

        if (machine_read_number(machine, &power_uw, CLASS "/%s/%s", card->hwmon,
                                files[i])
                < 0
            && (errno == ENOENT || errno == EOPNOTSUPP))
            continue;
        file_meter_register(machine, meters, spec, CLASS "/%s/%s", card->hwmon,
                            files[i]);
        return;
    }
}

static void open_cards(const struct machine *machine, struct meters *meters)
{
    struct dir_list devices = machine_list(machine, CLASS);
    int32_t first_index = meters_index_end(meters, JM_DOMAIN_GPU);
    struct card cards[CARDS_MAX];
    int32_t count = 0, apu_count = 0;

    for (size_t i = 0; i < devices.count && count < CARDS_MAX; i++) {
        cards[count] = (struct card){.hwmon = devices.entries[i]->d_name};
        if (file_says(machine, cards[count].hwmon, "name", "amdgpu"))
            find_address(machine, &cards[count++]);
    }
    qsort(cards, (size_t)count, sizeof(*cards), compare_cards);
    for (int32_t i = 0; i < count; i++) {
        struct gpu gpu = {
            .maker = GPU_AMD, .index = first_index + i, .ordinal = i};
        struct counter_spec spec = energy_counter_spec(JM_DOMAIN_GPU, gpu.index,
                                                       JOULES_PER_MICROJOULE);

        /* An APU's reading is its whole package's. */
        if (is_apu(machine, &cards[i])) {
            spec.domain = JM_DOMAIN_PACKAGE;
            spec.index = machine_nth_package(machine, apu_count++);
        } else {
            spec.foreign = !job_gpus_has(machine, &gpu);
        }
        register_card(machine, meters, &cards[i], spec);
    }
    dir_list_release(&devices);
}

const struct sensor amdgpu_sensor = {
    .name = "amdgpu",
    .capability = CAPABILITY_GPU_ENERGY,
    .open = open_cards,
    .read = file_meter_read,
    .close = free,
};
