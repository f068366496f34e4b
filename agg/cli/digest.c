#include "agg/cli/digest.h"

#include <stdlib.h>
#include <string.h>

/* Less than any of these is noise, not imbalance. */
#define LAG_MIN_S 0.05
#define LAG_MIN_SHARE_OF_COMPUTE 0.15
#define LAG_MIN_SHARE_OF_ELAPSED 0.05
/* How much of the lag the others must have spent in MPI to count as waiting. */
#define WAIT_MIN_SHARE_OF_LAG 0.5

struct world_sums {
    const struct report_rank *busiest;
    size_t rank_count;
    double compute_s;
    double communication_s;
};

int32_t jm_digest_rank_count(const struct jm_source *source)
{
    int32_t most = 0;

    for (size_t i = 0; i < report_count(source->report, REPORT_STEPS); i++) {
        const struct report_step *step = &source->steps[i];

        if (step->rank_count > most)
            most = step->rank_count;
    }
    return most;
}

const struct report_note *jm_digest_note(const struct jm_source *source,
                                         const char *topic)
{
    const struct report_note *best = NULL;

    for (size_t i = 0; i < report_count(source->report, REPORT_NOTES); i++) {
        const struct report_note *note = &source->notes[i];

        if (strcmp(note->topic, topic) == 0
            && (!best || note->node_count > best->node_count))
            best = note;
    }
    return best;
}

const struct report_rank *jm_digest_largest_rank(const struct jm_source *source)
{
    const struct report_rank *largest = NULL;

    for (size_t i = 0; i < report_count(source->report, REPORT_RANKS); i++) {
        const struct report_rank *rank = &source->ranks[i];

        if (rank->peak_rss_bytes > (largest ? largest->peak_rss_bytes : 0))
            largest = rank;
    }
    return largest;
}

static double communication_s(const struct report_rank *rank)
{
    return rank->mpi_s - (isnan(rank->mpi_setup_s) ? 0 : rank->mpi_setup_s);
}

static void add_rank(struct world_sums *world, const struct report_rank *rank)
{
    if (!world->busiest || rank->compute_s > world->busiest->compute_s)
        world->busiest = rank;
    world->rank_count++;
    world->compute_s += rank->compute_s;
    world->communication_s += communication_s(rank);
}

/* Returns the seconds that the others lost in all, or 0 if they hardly did. */
static double judge_world(const struct world_sums *world,
                          struct jm_laggard *laggard)
{
    const struct report_rank *rank = world->busiest;
    double others = (double)world->rank_count - 1;
    double lag_s;
    double wait_s;

    if (world->rank_count < 2)
        return 0;
    laggard->rank = rank;
    laggard->others_compute_s = (world->compute_s - rank->compute_s) / others;
    lag_s = rank->compute_s - laggard->others_compute_s;
    wait_s = (world->communication_s - communication_s(rank)) / others
             - communication_s(rank);
    if (lag_s < LAG_MIN_S
        || lag_s < LAG_MIN_SHARE_OF_COMPUTE * laggard->others_compute_s
        || lag_s < LAG_MIN_SHARE_OF_ELAPSED * rank->elapsed_s
        || wait_s < WAIT_MIN_SHARE_OF_LAG * lag_s)
        return 0;
    return lag_s * others;
}

struct jm_laggard jm_digest_laggard(const struct report_rank *ranks,
                                    size_t rank_count, size_t world_count)
{
    struct world_sums *worlds = calloc(world_count + 1, sizeof(*worlds));
    struct jm_laggard worst = {0};
    double worst_loss_s = 0;

    if (!worlds)
        return worst;
    for (size_t i = 0; i < rank_count; i++) {
        if (ranks[i].world_row >= 0
            && isfinite(ranks[i].compute_s + ranks[i].mpi_s))
            add_rank(&worlds[ranks[i].world_row], &ranks[i]);
    }
    for (size_t i = 0; i < world_count; i++) {
        struct jm_laggard laggard = {0};
        double loss_s = judge_world(&worlds[i], &laggard);

        if (loss_s > worst_loss_s) {
            worst = laggard;
            worst_loss_s = loss_s;
        }
    }
    free(worlds);
    return worst;
}

static size_t pick_top(const struct jm_source *source, enum report_table table,
                       double (*time_s)(const struct jm_source *, size_t),
                       size_t *rows, size_t limit)
{
    size_t count = 0;

    for (size_t row = 0; row < report_count(source->report, table); row++) {
        size_t place = count;

        if (!(time_s(source, row) > 0))
            continue;
        while (place > 0
               && time_s(source, rows[place - 1]) < time_s(source, row))
            place--;
        if (place == limit)
            continue;
        if (count < limit)
            count++;
        memmove(rows + place + 1, rows + place,
                (count - place - 1) * sizeof(*rows));
        rows[place] = row;
    }
    return count;
}

static double call_time_s(const struct jm_source *source, size_t row)
{
    return source->calls[row].setup ? 0 : source->calls[row].time_s;
}

static double phase_time_s(const struct jm_source *source, size_t row)
{
    return source->phases[row].time_s;
}

size_t jm_digest_top_calls(const struct jm_source *source, size_t *rows,
                           size_t limit)
{
    return pick_top(source, REPORT_CALLS, call_time_s, rows, limit);
}

size_t jm_digest_top_phases(const struct jm_source *source, size_t *rows,
                            size_t limit)
{
    return pick_top(source, REPORT_PHASES, phase_time_s, rows, limit);
}
