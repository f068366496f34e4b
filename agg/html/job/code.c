/* What the samples say of the whole job, and of its most uneven threads. */
#include "agg/html/job/data.h"

#define THREADS_MAX 256

json_t *page_samples(const struct page *page)
{
    const struct report_function *functions =
        report_rows(page->source->report, REPORT_FUNCTIONS, page->error);
    struct report_function sum = {0};

    if (!functions)
        return NULL;
    for (size_t row = 0; row < page_count(page, REPORT_FUNCTIONS); row++) {
        sum.samples += functions[row].samples;
        sum.time_s += functions[row].time_s;
        sum.work_s += functions[row].work_s;
        sum.mpi_s += functions[row].mpi_s;
    }
    return PAGE_RECORD(
        {"count", jm_natural(sum.samples)}, {"time", jm_number(sum.time_s)},
        {"work", jm_number(sum.work_s)}, {"mpi", jm_number(sum.mpi_s)});
}

json_t *page_thread(const struct page *page, const void *stored)
{
    const struct report_thread *thread = stored;
    const struct report_rank *rank = &page->source->ranks[thread->rank_row];

    return PAGE_RECORD(
        {"step", jm_step_value(rank->step)}, {"rank", jm_natural(rank->rank)},
        {"node", jm_node_value(page->source, rank->node_row)},
        {"thread", jm_natural(thread->thread)},
        {"onCpu", jm_natural(thread->cpu)},
        {"inTeam", jm_number(thread->in_team)},
        {"cpu", jm_number(thread->cpu_s)}, {"work", jm_number(thread->work_s)},
        {"mpi", jm_number(thread->mpi_s)},
        {"openmp", jm_number(thread->openmp_s)});
}

json_t *page_uneven_threads(const struct page *page)
{
    const struct jm_source *source = page->source;
    struct report_thread threads[THREADS_MAX];
    struct page_spread efficiency = {0};
    size_t first, count;
    json_t *rows;

    for (size_t row = 0; row < page_count(page, REPORT_RANKS); row++)
        page_spread_add(&efficiency, &source->ranks[row],
                        source->ranks[row].thread_efficiency);
    if (efficiency.count == 0)
        return json_array();
    page_name_rank(page, efficiency.lowest);
    if (report_find(source->report, REPORT_THREADS,
                    (int32_t)(efficiency.lowest - source->ranks), &first,
                    &count, page->error)
        < 0)
        return NULL;
    if (count > THREADS_MAX)
        count = THREADS_MAX;
    if (report_read(source->report, REPORT_THREADS, first, count, threads,
                    page->error)
        < 0)
        return NULL;
    rows = json_array();
    for (size_t i = 0; i < count; i++)
        if (threads[i].in_team)
            rows = html_append(rows, page_thread(page, &threads[i]));
    return rows;
}
