/* Ranks that spend much of their time in calls on files. */
#include "agg/findings/rules.h"

#define TIME_SHARE_MIN 0.2
#define TIME_MIN_S 1.0
#define SOLE_WRITER_SHARE 0.9
#define TINY_WRITE_BYTES 4096
#define MANY_CALLS 1000
/* With less than this for each open, the opens are what takes the time. */
#define BYTES_PER_OPEN_MIN 65536

static bool writes_for_all(const struct rule_context *context,
                           const struct report_rank *writer)
{
    const struct world *world;
    double all_bytes = 0;

    if (writer->world_row == JM_NONE)
        return false;
    world = &context->worlds[writer->world_row];
    for (size_t i = 0; i < world->count; i++)
        all_bytes += fmax(world->ranks[i]->write_bytes, 0);
    return world->count > 1 && writer->write_bytes > writer->read_bytes
           && writer->write_bytes >= SOLE_WRITER_SHARE * all_bytes;
}

static void explain(const struct rule_context *context, struct finding *finding,
                    const struct report_rank *rank)
{
    double bytes = rank->read_bytes + rank->write_bytes;

    if (rank->open_count >= MANY_CALLS
        && bytes < BYTES_PER_OPEN_MIN * rank->open_count) {
        finding_append(finding->message, "; it made %.0f opens",
                       rank->open_count);
        finding_append(finding->action,
                       "keep files open, or pack many small files into one");
    } else if (rank->write_count >= MANY_CALLS
               && rank->write_bytes > rank->read_bytes
               && rank->write_bytes < TINY_WRITE_BYTES * rank->write_count) {
        finding_append(finding->message, "; it made %.0f tiny writes of %s",
                       rank->write_count,
                       BYTES(rank->write_bytes / rank->write_count));
        finding_append(finding->action,
                       "collect the data in a buffer, and flush less often");
    } else if (writes_for_all(context, rank)) {
        finding_append(finding->message, "; this one rank writes everything");
        finding_append(finding->action, "let all ranks write, with MPI-IO or "
                                        "parallel HDF5, or write less often");
    } else {
        finding_append(finding->action,
                       "move less data, or use a faster file system");
    }
}

static double io_s(const struct report_rank *rank)
{
    return rank->io_s > rank->compute_s ? rank->compute_s : rank->io_s;
}

/* The other ranks of a world mostly wait for the one that takes longest. */
static void apply_io(struct rule_context *context)
{
    const struct report_rank *worst = NULL;
    struct finding *finding;

    for (size_t i = 0; i < context->rank_count; i++) {
        const struct report_rank *rank = &context->source->ranks[i];

        if (io_s(rank) >= fmax(TIME_MIN_S, TIME_SHARE_MIN * rank->elapsed_s)
            && !isnan(rank->compute_s) && (!worst || io_s(rank) > io_s(worst)))
            worst = rank;
    }
    if (!worst)
        return;
    finding = context_add(
        context, worst,
        worst->world_row == JM_NONE
            ? io_s(worst) * context_rank_cpus(context, worst)
            : context_world_core_s(context, &context->worlds[worst->world_row],
                                   io_s(worst)));
    finding_append_rank(finding->message, context, worst);
    finding_append(finding->message, " spent %s of its time in I/O",
                   PERCENT(io_s(worst) / worst->elapsed_s));
    finding_append(finding->evidence, "in %s it wrote %s and read %s",
                   SECONDS(io_s(worst)), BYTES(worst->write_bytes),
                   BYTES(worst->read_bytes));
    explain(context, finding, worst);
}

const struct rule rule_io = {
    .name = "io",
    .apply = apply_io,
};
