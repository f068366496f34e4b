#include "agg/html/job/job.h"

#include <inttypes.h>
#include <stdlib.h>

#include "agg/analysis/highlights.h"
#include "agg/html/job/data.h"

#define NOTES_MAX 50
#define TITLE_BYTES (NAME_MAX + 64)

extern const char html_job_script[];

static double sum_setup_s(const struct page *page)
{
    double sum_s = 0;

    for (size_t row = 0; row < page_count(page, REPORT_CALLS); row++) {
        if (page->source->calls[row].setup)
            sum_s += page->source->calls[row].time_s;
    }
    return sum_s;
}

static json_t *describe_job(const struct page *page, const char *name)
{
    const struct report_job *job = page->source->job;
    const struct efficiency *efficiency = &page->diagnosis->efficiency;
    json_t *record = PAGE_RECORD(
        {"id", jm_natural(job->job_id)}, {"name", jm_string(name)},
        {"cluster", jm_string(job->cluster)}, {"user", jm_string(job->user)},
        {"account", jm_string(job->account)},
        {"partition", jm_string(job->partition)},
        {"command", jm_string(job->command)},
        {"nodeList", jm_string(job->node_list)},
        {"sysroot", jm_string(job->sysroot)},
        {"nodes", jm_natural(job->node_count)},
        {"ranks", jm_natural(highlight_rank_count(page->source))},
        {"elapsed", jm_number(job->elapsed_s)},
        {"state", jm_string(report_state_name(job->ending.state))},
        {"exitCode", jm_natural(job->ending.exit_code)},
        {"signal", jm_natural(job->ending.signal)},
        {"complete", jm_number(job->complete)}, {"cpu", jm_number(job->cpu_s)},
        {"compute", jm_number(job->compute_s)}, {"mpi", jm_number(job->mpi_s)},
        {"mpiSetup", jm_number(sum_setup_s(page))},
        {"overhead", jm_estimate(job->overhead_s, true)},
        {"threadEfficiency", jm_number(job->thread_efficiency)},
        {"parallel", jm_number(efficiency->parallel)},
        {"loadBalance", jm_number(efficiency->load_balance)},
        {"communication", jm_number(efficiency->communication)});

    return html_put(record, "start", html_time(job->start_time_s));
}

static json_t *describe_energy(const struct report_job *job)
{
    return PAGE_RECORD(
        {"joules", jm_figure(job->energy.joules, job->energy.quality)},
        {"partial", jm_number(job->energy.partial)},
        {"covers", jm_string(job->energy_covers)},
        {"inMpi", jm_estimate(job->mpi_energy_j, true)},
        {"outsideSteps", jm_estimate(job->outside_steps_j, true)},
        {"sharedNodes", jm_natural(job->shared_node_count)},
        {"cost", jm_figure(job->cost, job->energy.quality)},
        {"currency", jm_string(job->currency)},
        {"price", jm_number(job->price_per_kwh)}, {"pue", jm_number(job->pue)},
        {"co2Kg", jm_figure(job->co2_kg, job->energy.quality)},
        {"co2KgPerKwh", jm_number(job->co2_kg_per_kwh)});
}

static json_t *describe_notes(const struct page *page)
{
    json_t *notes = json_array();

    for (size_t i = 0; i < page_count(page, REPORT_NOTES) && i < NOTES_MAX;
         i++) {
        const struct report_note *note = &page->source->notes[i];

        notes = html_append(
            notes,
            json_pack(
                "{so so so so si}", "topic", page_name(note->topic), "cause",
                html_text(note->cause), "remedy", html_text(note->remedy),
                "node",
                page_name(jm_node_value(page->source, note->node_row).text),
                "nodes", note->node_count));
    }
    return notes;
}

static json_t *describe_groups(const struct page *page)
{
    json_t *groups = json_array();

    for (int i = 0; i < page->group_count; i++) {
        const struct page_group *group = &page->groups[i];
        const struct report_rank *first =
            &page->source->ranks[group->first_row];

        groups = html_append(
            groups,
            json_pack("{so ss sI so so so}", "step",
                      html_value(jm_step_value(first->step)), "member",
                      first->world_row < 0 ? "task" : "rank", "size",
                      (json_int_t)group->size, "heatMap",
                      page_heat_map(page, i), "bandwidth",
                      page_bandwidth(page, i), "peers", page_peers(page, i)));
    }
    return groups;
}

/* How many ranks got their bandwidth in each way. */
static json_t *describe_methods(const struct page *page)
{
    size_t counts[REPORT_BANDWIDTH_CORE_EVENTS + 1] = {0};
    json_t *methods = json_array();

    for (size_t row = 0; row < page_count(page, REPORT_RANKS); row++) {
        size_t method = (size_t)page->source->ranks[row].mem_bw_method;

        if (method < JM_COUNT(counts))
            counts[method]++;
    }
    for (int32_t i = REPORT_BANDWIDTH_MBM; i < (int32_t)JM_COUNT(counts); i++) {
        if (counts[i] > 0)
            methods = html_append(
                methods,
                PAGE_RECORD(
                    {"method", jm_string(report_bandwidth_method_name(i))},
                    {"ranks", jm_number((double)counts[i])}));
    }
    return methods;
}

static json_t *describe_page(struct page *page)
{
    char name[NAME_MAX + 1];
    json_t *data;

    highlight_title(page->source, name);
    page->meters =
        report_rows(page->source->report, REPORT_METERS, page->error);
    if (!page->meters || page_find_groups(page) < 0)
        return NULL;
    // clang-format off
    data = json_pack("{so so so so so so so so so so so so so so}",
                     "job", describe_job(page, name),
                     "energy", describe_energy(page->source->job),
                     "findings", page_findings(page),
                     "notes", describe_notes(page),
                     "timeline", page_timeline(page),
                     "charts", page_charts(),
                     "lanes", page_lanes(page),
                     "groups", describe_groups(page),
                     "rooflines", page_rooflines(page),
                     "samples", page_samples(page),
                     "unevenThreads", page_uneven_threads(page),
                     "meters", page_meters(page),
                     "bandwidthMethods", describe_methods(page),
                     "messageSizes", page_message_sizes(page));
    // clang-format on
    return data ? html_put(data, "tables", page_tables(page)) : NULL;
}

static json_t *make_data(const struct jm_source *source,
                         const struct diagnosis *diagnosis,
                         struct jm_error *error)
{
    size_t rank_count = report_count(source->report, REPORT_RANKS);
    size_t node_count = report_count(source->report, REPORT_NODES);
    struct page page = {
        .source = source,
        .diagnosis = diagnosis,
        .group_of = calloc(rank_count + 1, sizeof(*page.group_of)),
        .nodes = calloc(node_count + 1, sizeof(*page.nodes)),
        .is_named_rank = calloc(rank_count + 1, sizeof(bool)),
        .is_named_node = calloc(node_count + 1, sizeof(bool)),
        .error = error,
    };
    json_t *data = NULL;

    jm_fail(error, "not enough memory for the page");
    if (page.group_of && page.nodes && page.is_named_rank && page.is_named_node)
        data = describe_page(&page);
    free(page.group_of);
    free(page.nodes);
    free(page.is_named_rank);
    free(page.is_named_node);
    return data;
}

int html_job_save(const struct jm_source *source,
                  const struct diagnosis *diagnosis, const char *summary,
                  const char *path, struct jm_error *error)
{
    const struct report_job *job = source->job;
    json_t *data = make_data(source, diagnosis, error);
    char name[NAME_MAX + 1], title[TITLE_BYTES];
    int result;

    if (!data)
        return -1;
    highlight_title(source, name);
    if (job->job_id >= 0)
        snprintf(title, sizeof(title), "Joulemark: job %" PRId64 " %s",
                 job->job_id, name);
    else
        snprintf(title, sizeof(title), "Joulemark: %s", name);
    result = html_page_save(
        &(struct html_page){title, summary, html_job_script, data}, path,
        error);
    json_decref(data);
    return result;
}
