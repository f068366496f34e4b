/* Writes the notes that say why a meter is missing or unreliable. */
#include <string.h>

#include "spank/sensors/meters/meter_set.h"

#define OR_ESTIMATE "set [node] idle_watts and full_watts for an estimate"
#define CHECK_DRIVER "what is wrong is left out; check the driver in dmesg"

static const char *const topics[TOPIC_COUNT] = {
    [TOPIC_ENERGY] = JM_TOPIC_ENERGY,
    [TOPIC_BANDWIDTH] = JM_TOPIC_BANDWIDTH,
    [TOPIC_OTHER] = JM_TOPIC_STATISTICS,
};

static const struct {
    const char *symptom;
    const char *remedy;
} fault_texts[FAULT_COUNT] = {
    [FAULT_SILENT] = {"is stuck: it never moved",
                      "unless the job was very short, check the BIOS settings "
                      "and dmesg"},
    [FAULT_STUCK] = {"got stuck", CHECK_DRIVER},
    [FAULT_UNSCHEDULED] = {"got no turn on a hardware counter",
                           "stop the other tool that holds the counters"},
    [FAULT_UNREAD] = {"went unread for so long that it may have wrapped",
                      "that time is left out; see what held up the collector"},
    [FAULT_SLOW] = {"did not answer in time",
                    "unless the job was very short, check the driver in dmesg"},
    [FAULT_VANISHED] = {"vanished or cannot be read", CHECK_DRIVER},
    [FAULT_BACKWARDS] = {"ran backwards", CHECK_DRIVER},
    [FAULT_IMPOSSIBLE] = {"read an impossible value", CHECK_DRIVER},
    [FAULT_TOO_SMALL] = {"reads less than the parts of the node",
                         "it is left out; ask the vendor what it covers"},
    [FAULT_AVERAGED] = {"averages over a longer time than the job ran",
                        "it is left out; shorten its power1_average_interval"},
};

/* The meters that have one fault. */
struct fault_group {
    const struct source *first;
    size_t count;
};

static bool has_capability(const struct meters *meters,
                           enum capability capability)
{
    for (size_t i = 0; i < meters->counter_count; i++) {
        const struct raw_counter *counter = &meters->counters[i];

        if (counter->spec.handle
            && (capability == CAPABILITY_PROCESSOR_ENERGY
                    ? meter_covers_processors(&counter->spec)
                    : counter->sensor->capability == capability))
            return true;
    }
    return false;
}

static void note_no_meter(const struct meters *meters)
{
    if (meters->machine->is_virtual)
        notes_add(meters->notes, JM_TOPIC_ENERGY, OR_ESTIMATE,
                  "no energy meter in this virtual machine");
    else if (meters->machine->processor.vendor == VENDOR_ARM)
        notes_add(meters->notes, JM_TOPIC_ENERGY,
                  "run \"modprobe acpi_power_meter\", or " OR_ESTIMATE,
                  "no energy meter in hwmon");
    else
        notes_add(meters->notes, JM_TOPIC_ENERGY,
                  "run \"modprobe rapl\", or " OR_ESTIMATE,
                  "no energy meter in perf, powercap or hwmon");
}

void meter_notes_add_missing(struct meters *meters)
{
    for (enum capability capability = 0; capability < CAPABILITY_COUNT;
         capability++) {
        const struct jm_note *reason = &meters->reasons[capability];

        if (has_capability(meters, capability))
            continue;
        if (*reason->cause)
            notes_add(meters->notes,
                      capability == CAPABILITY_DRAM_TRAFFIC ? JM_TOPIC_BANDWIDTH
                                                            : JM_TOPIC_ENERGY,
                      reason->remedy, "%s", reason->cause);
        else if (capability == CAPABILITY_PROCESSOR_ENERGY)
            note_no_meter(meters);
    }
}

static bool deserves_note(const struct meters *meters,
                          const struct source *source)
{
    const struct meter *meter = source->meter;
    const struct counter_spec *spec = &source->first->spec;

    if (!source->sum.fault || source > meter->shown || spec->foreign
        || source->first->is_released
        || source->first->sensor == &gpu_gaps_sensor)
        return false;
    /* Many BMCs have no meter, which matters only if nothing else has one. */
    if (spec->optional && !source->first->accumulator.started)
        return meter_covers_processors(spec) && !meters->processors_measured;
    if (source->sum.fault == FAULT_SILENT)
        return !spec->often_unwired;
    /* For DRAM traffic, the channels get the notes and their socket does not.
     */
    return !meter_is_dram_traffic(&meter->row) || meter->row.channel != JM_NONE;
}

static void name_meter(const struct jm_meter *row, char *name, size_t size)
{
    if (row->kind == JM_METER_ENERGY)
        snprintf(name, size, "%s %d", jm_domain_names[row->domain], row->index);
    else if (!meter_is_dram_traffic(row))
        snprintf(name, size, "%s %d's %s", jm_domain_names[row->domain],
                 row->index, jm_meter_metrics[row->kind].name);
    else if (row->channel == JM_NONE)
        snprintf(name, size, "socket %d's DRAM traffic", row->index);
    else
        snprintf(name, size, "socket %d's DRAM channel %d", row->index,
                 row->channel);
}

/* NULL unless the sensor has words of its own for the latest error. */
static const struct sensor_failure *
find_failure(const struct raw_counter *counter)
{
    static const struct sensor_failure forbidden = {
        EACCES, "only root may read one of the node's energy meters",
        "use srun --joulemark, which reads it as root"};
    const struct sensor_failure *failure = counter->sensor->failures;

    for (; failure && failure->error; failure++)
        if (failure->error == counter->error)
            return failure;
    return counter->error == EACCES ? &forbidden : NULL;
}

static void write_note(const struct fault_group *group, struct jm_note *note)
{
    const struct source *source = group->first;
    char name[64];
    const struct sensor_failure *failure = find_failure(source->first);
    char others[32] = "";

    if (failure) {
        snprintf(note->cause, sizeof(note->cause), "%s", failure->cause);
        snprintf(note->remedy, sizeof(note->remedy), "%s", failure->remedy);
        return;
    }
    name_meter(&source->meter->row, name, sizeof(name));
    if (group->count > 1)
        snprintf(others, sizeof(others), " (and %zu more)", group->count - 1);
    snprintf(note->cause, sizeof(note->cause), "the %s counter of %s%s %s",
             source->first->sensor->name, name, others,
             fault_texts[source->sum.fault].symptom);
    if (source != source->meter->shown)
        snprintf(note->remedy, sizeof(note->remedy),
                 "%s is used instead; check the driver in dmesg",
                 source->meter->row.source);
    else
        snprintf(note->remedy, sizeof(note->remedy), "%s",
                 fault_texts[source->sum.fault].remedy);
}

/* The note is removed again if the counter was only slow to move. */
static void replace_note(struct notes *notes, const char *topic,
                         struct jm_note *told, const struct fault_group *group)
{
    struct jm_note note = {0};

    if (group->count)
        write_note(group, &note);
    if (memcmp(&note, told, sizeof(note)) == 0)
        return;
    notes_remove(notes, told->cause);
    *told = note;
    if (group->count)
        notes_add(notes, topic, note.remedy, "%s", note.cause);
}

static enum topic topic_of(const struct jm_meter *row)
{
    if (row->kind == JM_METER_ENERGY)
        return TOPIC_ENERGY;
    return meter_is_dram_traffic(row) ? TOPIC_BANDWIDTH : TOPIC_OTHER;
}

void meter_notes_update_faults(struct meters *meters)
{
    struct fault_group groups[TOPIC_COUNT][FAULT_COUNT] = {0};

    for (size_t i = 0; i < meters->source_count; i++) {
        const struct source *source = &meters->sources[i];
        struct fault_group *group =
            &groups[topic_of(&source->meter->row)][source->sum.fault];

        if (deserves_note(meters, source) && group->count++ == 0)
            group->first = source;
    }
    for (int topic = 0; topic < TOPIC_COUNT; topic++)
        for (int fault = FAULT_COUNT - 1; fault > FAULT_NONE; fault--)
            replace_note(meters->notes, topics[topic],
                         &meters->fault_notes[topic][fault],
                         &groups[topic][fault]);
}
