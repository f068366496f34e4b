#include "agg/analysis/sizing.h"

#include <math.h>
#include <stdio.h>

#include "agg/analysis/highlights.h"

#define MIB 0x1p20
#define GIB 0x1p30
#define MINUTE_S 60.0
#define DAY_MINUTES 1440
/* Run times vary more than memory does. */
#define TIME_MARGIN 1.5
#define MEMORY_MARGIN 1.25
/* Slurm's limit also covers the code, page tables and its own helpers. */
#define MEMORY_RESERVE_BYTES (128 * MIB)
/* Each rank's files count once for each rank where Slurm enforces the limit by
 * adding up resident sizes.
 */
#define RANK_RESERVE_BYTES (32 * MIB)
/* More than any job can have. It keeps a forged figure's text short. */
#define FIGURE_MAX 1e15

static double round_up(double value, double unit)
{
    return ceil(value / unit) * unit;
}

double sizing_advised_s(double needed_s)
{
    double time_s = TIME_MARGIN * needed_s + MINUTE_S;

    return round_up(time_s, time_s > 30 * MINUTE_S ? 15 * MINUTE_S : MINUTE_S);
}

double sizing_advised_bytes(double needed_bytes)
{
    double bytes = MEMORY_MARGIN * needed_bytes + MEMORY_RESERVE_BYTES;

    return round_up(bytes, bytes > 4 * GIB ? GIB : 64 * MIB);
}

double sizing_memory_request_bytes(const struct jm_source *source)
{
    double bytes = NAN;

    if (source->job->whole_nodes)
        return NAN;
    for (size_t i = 0; i < report_count(source->report, REPORT_NODES); i++)
        if (source->nodes[i].memory_limit_bytes > 0)
            bytes = fmax(bytes, (double)source->nodes[i].memory_limit_bytes);
    return isnan(bytes) ? source->job->memory_request_bytes : bytes;
}

static double rank_reserve_bytes(const struct jm_source *source)
{
    return RANK_RESERVE_BYTES
           * ceil(highlight_rank_count(source)
                  / fmax(source->job->node_count, 1));
}

struct sizing sizing_of(const struct jm_source *source)
{
    const struct report_job *job = source->job;
    struct sizing sizing = {job->elapsed_s, highlight_memory_peak_bytes(source),
                            NAN, NAN};

    if (job->job_id < 0 || !job->complete
        || job->ending.state != REPORT_STATE_COMPLETED)
        return (struct sizing){NAN, NAN, NAN, NAN};
    if (source->earlier.count > 0) {
        sizing.needed_s = fmax(sizing.needed_s, source->earlier.elapsed_s);
        sizing.needed_bytes =
            fmax(sizing.needed_bytes, source->earlier.memory_bytes);
    }
    if (job->whole_nodes)
        sizing.needed_bytes = NAN;
    sizing.advised_s = sizing_advised_s(sizing.needed_s);
    sizing.advised_bytes = sizing_advised_bytes(
        sizing.needed_bytes + rank_reserve_bytes(source) / MEMORY_MARGIN);
    return sizing;
}

const char *sizing_options(double time_s, double memory_bytes,
                           char text[SIZING_TEXT_BYTES])
{
    int used = 0;

    text[0] = '\0';
    if (time_s < FIGURE_MAX) {
        long long minutes = (long long)ceil(time_s / MINUTE_S);
        char days[24] = "";

        if (minutes >= DAY_MINUTES)
            snprintf(days, sizeof(days), "%lld-", minutes / DAY_MINUTES);
        used = snprintf(text, SIZING_TEXT_BYTES, "--time=%s%02lld:%02lld:00",
                        days, minutes % DAY_MINUTES / 60, minutes % 60);
    }
    if (memory_bytes < FIGURE_MAX) {
        bool in_gib = fmod(memory_bytes, GIB) == 0;

        snprintf(text + used, SIZING_TEXT_BYTES - (size_t)used,
                 "%s--mem=%.0f%c", used ? " " : "",
                 ceil(memory_bytes / (in_gib ? GIB : MIB)), in_gib ? 'G' : 'M');
    }
    return text;
}
