/* Writes the seeds that are not text, into seeds/TARGET/ of the current
 * directory.
 */
#include <string.h>

#include "jm/segment.h"
#include "tests/fuzz/fuzz.h"
#include "tests/parts/synthetic.h"

#define SECOND_NS UINT64_C(1000000000)

static void save(const char *target, int number, struct records *bytes)
{
    char path[64];

    snprintf(path, sizeof(path), "seeds/%s/%d", target, number);
    fuzz_save(path, bytes->data, bytes->size);
}

/* A second sampler, in which the node is shared. */
static void add_shared_sampler(struct records *records)
{
    const struct jm_sampler sampler = {1, 3, 1};
    const struct jm_meter meters[] = {
        {JM_METER_ENERGY, JM_DOMAIN_NODE, .total = 900},
        {JM_METER_ENERGY, JM_DOMAIN_GPU, .flags = JM_METER_FOREIGN, 90},
        {JM_METER_SHARED, JM_DOMAIN_NODE, .total = 2},
        {JM_METER_IDLE_ENERGY, JM_DOMAIN_NODE, .total = 100},
        {JM_METER_OTHERS_ENERGY, JM_DOMAIN_NODE, .total = 300},
    };

    records_add(records, JM_RECORD_SAMPLER, &sampler, sizeof(sampler), 1);
    for (size_t i = 0; i < JM_COUNT(meters); i++) {
        struct jm_meter meter = meters[i];

        meter.channel = JM_NONE;
        records_add(records, JM_RECORD_METER, &meter, sizeof(meter), 1);
    }
    records_add(records, JM_RECORD_JOB, NULL, 0, 0);
    records_add_attribute(records, JM_KEY_PRICE_PER_KWH, "0.25");
}

static void write_parts(void)
{
    const struct synthetic_job jobs[] = {
        {1, 1, 2, 3, 2},
        {2, 1, 2, 2, 2, .killed = true},
        {1, 2, 2, 3, 2, .traffic = true},
    };

    for (int i = 0; i < (int)JM_COUNT(jobs); i++) {
        struct records records = {0};

        for (int node = 0; node < jobs[i].node_count; node++)
            synthetic_part(&records, &jobs[i], node);
        if (i == 0)
            add_shared_sampler(&records);
        save("merge", i, &records);
        save("report", i, &records);
        records_release(&records);
    }
}

/* A rank in MPI_Send, in the second of two nested phases. */
static void fill_segment(struct jm_segment *segment)
{
    static const char names[] = "\0MPI_Send\0outer\0inner";

    memcpy(segment->text, names, sizeof(names));
    segment->header = (struct jm_segment_header){
        .version = JM_SEGMENT_VERSION,
        .world_size = 2,
        .phase = 2,
        .thread_count = 1,
        .call_count = 1,
        .phase_count = 3,
        .record_count = 2,
        .span_count = 1,
        .counter_count = 3,
        .text_bytes = sizeof(names),
        .start_ticks = SECOND_NS,
        .world_name = "world",
    };
    segment->threads[0] = (struct jm_segment_thread){4 * SECOND_NS, 1, 1};
    segment->calls[0] =
        (struct jm_segment_call){1, JM_SEGMENT_CALL_SYNCHRONISES};
    segment->phases[1] = (struct jm_segment_phase){0, 10, 1, 0, 2 * SECOND_NS};
    segment->phases[2] =
        (struct jm_segment_phase){1, 16, 2, 1000, 3 * SECOND_NS};
    segment->records[1] = (struct jm_counter_record){3, 24, 5000, .phase = 2};
    segment->traffic[0].sizes[3] = 3;
    segment->traffic[0].peers[0] = (struct jm_segment_peer){3, 24, .rank = 1};
    segment->traffic[0].syncs[0] =
        (struct jm_segment_sync){0, 3, 2, 3, 5000, 100};
    segment->counts[2] = (struct jm_segment_counts){1000, 0, {5, 6, 7}};
    segment->spans[0] = (struct jm_segment_span){3 * SECOND_NS, 1};
}

static void write_segments(void)
{
    static struct jm_segment segment;
    const uint32_t cut_bytes = 0;

    fill_segment(&segment);
    for (int marked = 0; marked < 2; marked++) {
        struct records bytes = {0};

        segment.header.marks_phases = (uint32_t)marked;
        segment.phases[1].origin =
            marked ? JM_PHASE_MARKED : JM_PHASE_AUTOMATIC;
        records_add_bytes(&bytes, &cut_bytes, sizeof(cut_bytes));
        for (size_t i = 0; i < fuzz_segment_window_count; i++)
            records_add_bytes(&bytes,
                              (char *)&segment + fuzz_segment_windows[i].offset,
                              fuzz_segment_windows[i].size);
        save("segment", marked, &bytes);
        records_release(&bytes);
    }
}

int main(void)
{
    write_parts();
    write_segments();
    return 0;
}
