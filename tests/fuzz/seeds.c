/* Writes the seeds that are not text, into seeds/TARGET/ of the current
 * directory.
 */
#include <string.h>

#include "jm/rank_page.h"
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
static void fill_page(struct jm_page *page)
{
    static const char names[] = "\0MPI_Send\0outer\0inner";

    memcpy(page->text, names, sizeof(names));
    page->header = (struct jm_page_header){
        .version = JM_PAGE_VERSION,
        .world_size = 2,
        .phase = 2,
        .thread_count = 1,
        .call_count = 1,
        .phase_count = 3,
        .cell_count = 2,
        .span_count = 1,
        .counter_count = 3,
        .text_bytes = sizeof(names),
        .start_ticks = SECOND_NS,
        .world_name = "world",
    };
    page->threads[0] = (struct jm_page_thread){4 * SECOND_NS, 1, 1};
    page->calls[0] = (struct jm_page_call){1, JM_PAGE_CALL_SYNCHRONISES};
    page->phases[1] = (struct jm_page_phase){0, 10, 1, 0, 2 * SECOND_NS};
    page->phases[2] = (struct jm_page_phase){1, 16, 2, 1000, 3 * SECOND_NS};
    page->cells[1] = (struct jm_page_cell){3, 24, 5000, .phase = 2};
    page->traffic[0].sizes[3] = 3;
    page->traffic[0].peers[0] = (struct jm_page_peer){3, 24, .rank = 1};
    page->traffic[0].syncs[0] = (struct jm_page_sync){0, 3, 2, 3, 5000, 100};
    page->counts[2] = (struct jm_page_counts){1000, 0, {5, 6, 7}};
    page->spans[0] = (struct jm_page_span){3 * SECOND_NS, 1};
}

static void write_pages(void)
{
    static struct jm_page page;
    const uint32_t cut_bytes = 0;

    fill_page(&page);
    for (int marked = 0; marked < 2; marked++) {
        struct records bytes = {0};

        page.header.marks_phases = (uint32_t)marked;
        page.phases[1].origin = marked ? JM_PHASE_MARKED : JM_PHASE_AUTOMATIC;
        records_add_bytes(&bytes, &cut_bytes, sizeof(cut_bytes));
        for (size_t i = 0; i < fuzz_page_window_count; i++)
            records_add_bytes(&bytes,
                              (char *)&page + fuzz_page_windows[i].offset,
                              fuzz_page_windows[i].size);
        save("page", marked, &bytes);
        records_release(&bytes);
    }
}

int main(void)
{
    write_parts();
    write_pages();
    return 0;
}
