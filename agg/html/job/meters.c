/* The meters of all nodes, summed by what they count and by their source. */
#include <string.h>

#include "agg/analysis/bandwidth.h"
#include "agg/analysis/known.h"
#include "agg/html/job/data.h"

#define SUMS_MAX 64

struct meter_sum {
    struct report_meter row; /* of the worst quality that is not missing */
    double count;
    double missing_count;
};

static bool is_energy(const struct report_meter *meter)
{
    return meter->kind == JM_METER_ENERGY;
}

static bool is_like(const struct report_meter *a, const struct report_meter *b)
{
    return is_energy(a) == is_energy(b) && a->domain == b->domain
           && a->in_total == b->in_total && strcmp(a->source, b->source) == 0;
}

static void add_meter(struct report_meter *sum, const struct report_meter *one)
{
    if (!isnan(one->total)
        && (isnan(sum->total) || one->quality > sum->quality))
        sum->quality = one->quality;
    known_add(&sum->total, one->total);
    known_add(&sum->job_j, one->job_j);
    known_add(&sum->idle_j, one->idle_j);
    known_add(&sum->others_j, one->others_j);
}

static json_t *describe_sum(const struct meter_sum *sum)
{
    const struct report_meter *row = &sum->row;
    struct jm_value total = jm_figure(row->total, row->quality);

    return PAGE_RECORD(
        {"counts", jm_string(is_energy(row) ? "energy" : "traffic")},
        {"domain", jm_string(report_domain_name(row->domain))},
        {"source", jm_string(row->source)},
        {"quality", jm_quality_value(row->quality)},
        {"meters", jm_number(sum->count)},
        {"unread", jm_number(sum->missing_count)},
        {"inTotal", jm_string(row->in_total ? "yes" : "no")}, {"total", total},
        {"job",
         jm_estimate(row->job_j, total.estimated || row->job_j != row->total)},
        {"idle", jm_estimate(row->idle_j, row->idle_j != 0)},
        {"others", jm_estimate(row->others_j, row->others_j != 0)});
}

json_t *page_meters(const struct page *page)
{
    struct meter_sum sums[SUMS_MAX];
    size_t count = 0;
    json_t *json = json_array();

    for (size_t row = 0; row < page_count(page, REPORT_METERS); row++) {
        const struct report_meter *meter = &page->meters[row];
        size_t i = 0;

        if (!is_energy(meter) && !bandwidth_is_socket_meter(meter))
            continue;
        while (i < count && !is_like(&sums[i].row, meter))
            i++;
        if (i == SUMS_MAX)
            continue;
        if (i == count)
            sums[count++] = (struct meter_sum){.row = *meter};
        else
            add_meter(&sums[i].row, meter);
        sums[i].count++;
        sums[i].missing_count += isnan(meter->total) != 0;
    }
    for (size_t i = 0; i < count; i++)
        json = html_append(json, describe_sum(&sums[i]));
    return json;
}
