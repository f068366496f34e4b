/* What the sensors of GPUs share: which meter covers a GPU, and the gaps that
 * stand for the GPUs that none covers.
 */
#include "spank/sensors/meters/meter_set.h"

/* Each reading is a call into a driver, whose figures are means of up to 1 s.
 */
#define ACTIVITY_POLL_S 1.0

struct counter_spec gpu_energy_spec(const struct gpu *gpu,
                                    double units_per_count)
{
    struct counter_spec spec =
        energy_counter_spec(JM_DOMAIN_GPU, gpu->row.index, units_per_count);

    spec.foreign = !gpu->is_jobs;
    return spec;
}

struct counter_spec gpu_board_spec(const struct machine *machine,
                                   const struct gpu_list *list,
                                   const struct gpu *gpu,
                                   double units_per_count)
{
    int32_t apus_before = 0;

    if (gpu->coverage != GPU_IN_PACKAGE)
        return gpu_energy_spec(gpu, units_per_count);
    for (const struct gpu *other = list->gpus; other < gpu; other++)
        apus_before += other->coverage == GPU_IN_PACKAGE;
    return energy_counter_spec(JM_DOMAIN_PACKAGE,
                               machine_nth_package(machine, apus_before),
                               units_per_count);
}

struct counter_spec gpu_activity_spec(const struct gpu *gpu,
                                      enum jm_meter_kind kind,
                                      double units_per_count)
{
    struct counter_spec spec = gpu_energy_spec(gpu, units_per_count);

    spec.kind = kind;
    spec.poll_s = ACTIVITY_POLL_S;
    spec.optional = true;
    return spec;
}

static bool has_counter(const struct meters *meters,
                        const struct counter_spec *wanted)
{
    for (size_t i = 0; i < meters->counter_count; i++) {
        const struct counter_spec *spec = &meters->counters[i].spec;

        if (spec->kind == wanted->kind && spec->domain == wanted->domain
            && spec->index == wanted->index)
            return true;
    }
    return false;
}

static void register_gap(const struct machine *machine, struct meters *meters,
                         const struct gpu *gpu)
{
    struct counter_spec spec = gpu_board_spec(machine, &meters->gpus, gpu, 1);
    bool is_second_die = gpu->coverage == GPU_SECOND_DIE;

    if (has_counter(meters, &spec)
        || (is_second_die && (gpu[-1].is_jobs || !gpu->is_jobs)))
        return;
    meters_register(meters, &spec);
    if (!gpu->is_jobs)
        return;
    if (is_second_die)
        notes_add(
            meters->notes, JM_TOPIC_ENERGY,
            "the job that has the first die is charged for both",
            "the job has only the second die of a GPU, which has no meter "
            "of its own");
    else
        notes_add(meters->notes, JM_TOPIC_ENERGY,
                  "check its driver, and [collect] meters",
                  "one of the job's GPUs has no meter of its own");
}

static void open_gaps(const struct machine *machine, struct meters *meters)
{
    struct counter_spec unknown =
        energy_counter_spec(JM_DOMAIN_GPU, JM_NONE, 1);

    for (size_t i = 0; i < meters->gpus.count; i++)
        register_gap(machine, meters, &meters->gpus.gpus[i]);
    if (!meters->gpus.job_has_unknown)
        return;
    meters_register(meters, &unknown);
    notes_add(
        meters->notes, JM_TOPIC_ENERGY,
        "only a meter of the whole node includes it",
        "one of the job's GPUs is not measured: it is split by MIG, or was "
        "not found");
}

const struct sensor gpu_gaps_sensor = {
    .name = "none",
    .choice = JM_SOURCE_COUNT,
    .capability = CAPABILITY_GPU_ENERGY,
    .open = open_gaps,
};
