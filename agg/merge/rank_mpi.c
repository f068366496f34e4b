/* A rank's phases, calls and messages become rows of the report. */
#include <math.h>

#include "agg/analysis/known.h"
#include "agg/merge/energy.h"
#include "agg/merge/rank.h"
#include "agg/merge/traffic.h"
#include "agg/report/columns.h"
#include "common/demangle.h"

#define PHASE_PATH_BYTES_MAX 1024
#define UNNAMED "?"
#define AWAKE_MIN_SHARE 0.5

static const char *name_at(const struct rank *rank, int32_t index)
{
    const char *const *names = rank->names.items;

    return index >= 0 && (size_t)index < rank->names.count ? names[index]
                                                           : UNNAMED;
}

static struct report_rank_phase *phase_at(const struct rank *rank,
                                          int32_t index)
{
    struct report_rank_phase *phases = rank->phases.items;

    return index >= 0 && (size_t)index < rank->phases.count ? &phases[index]
                                                            : NULL;
}

int32_t rank_phase_row(const struct rank *rank, int32_t index)
{
    const struct report_rank_phase *phase = phase_at(rank, index);

    return phase ? phase->phase_row : JM_NONE;
}

/* One missing term, or an overflow, makes the sum missing. */
static void add_count(int64_t *sum, int64_t count)
{
    if (*sum < 0 || count < 0 || __builtin_add_overflow(*sum, count, sum))
        *sum = JM_NONE;
}

static int32_t find_phase(struct rank *rank, const struct jm_phase *phase)
{
    struct dict *phases = &rank->job->phases;
    int32_t parent_row = rank_phase_row(rank, phase->parent);
    const char *name = name_at(rank, phase->name), *is_new;
    struct report_phase *row =
        job_get(rank->job, phases, parent_row, name, &is_new);
    char path[PHASE_PATH_BYTES_MAX];

    if (!row)
        return JM_NONE;
    if (is_new) {
        if (phase->origin == JM_PHASE_AUTOMATIC && rank->may_demangle)
            demangle_phase(name, path, sizeof(path));
        else if (parent_row == JM_NONE)
            snprintf(path, sizeof(path), "%s", name);
        else
            snprintf(
                path, sizeof(path), "%s/%s",
                ((struct report_phase *)dict_at(phases, (size_t)parent_row))
                    ->path,
                name);
        column_clear_row(REPORT_PHASES, row);
        row->path = job_text(rank->job, part_clean_text(path, sizeof(path)));
        row->parent_row = parent_row;
        row->origin = phase->origin == JM_PHASE_AUTOMATIC ? JM_PHASE_AUTOMATIC
                                                          : JM_PHASE_MARKED;
        row->rank_count = 0;
        row->count = 0;
        row->slowest_rank_row = rank->index;
    }
    return dict_index(phases, row);
}

/* A parent that does not precede its child is not found, so there are no loops.
 */
static void list_phases(struct rank *rank)
{
    const struct array *records = &rank->records[JM_RECORD_PHASES];
    const struct jm_phase *phases = records->items;

    for (size_t i = 0; i < records->count; i++) {
        struct report_rank_phase row = {
            .rank_row = rank->index,
            .phase_row = find_phase(rank, &phases[i]),
            .count = part_count(phases[i].count),
            .time_s = part_amount(phases[i].time_s),
            .energy_j = NAN,
            .mpi_energy_j = NAN,
            .mem_bytes = NAN,
            .mem_quality = JM_QUALITY_MISSING,
        };

        if (row.phase_row == JM_NONE
            || !job_append(rank->job, &rank->phases, &row, sizeof(row), 1))
            return;
    }
}

static void add_to_phase(struct job_tables *job,
                         const struct report_rank_phase *part)
{
    struct report_phase *sum = dict_at(&job->phases, (size_t)part->phase_row);

    sum->rank_count++;
    traffic_add_to_phase(sum, part);
    add_count(&sum->count, part->count);
    known_add(&sum->time_s, part->time_s);
    known_add(&sum->mpi_s, part->mpi_s);
    known_add(&sum->energy_j, part->energy_j);
    known_add(&sum->mpi_energy_j, part->mpi_energy_j);
    sum->energy_quality = charge_share_quality(sum->energy_j);
    if (part->time_s > sum->time_max_s || isnan(sum->time_max_s))
        sum->slowest_rank_row = part->rank_row;
    sum->time_min_s = fmin(sum->time_min_s, part->time_s);
    sum->time_max_s = fmax(sum->time_max_s, part->time_s);
}

static void write_phases(struct rank *rank)
{
    const struct jm_phase *records = rank->records[JM_RECORD_PHASES].items;
    struct report_rank_phase *phases = rank->phases.items;

    for (size_t i = rank->phases.count; i-- > 0;)
        if (records[i].parent >= 0 && (size_t)records[i].parent < i)
            phases[records[i].parent].mpi_s += phases[i].mpi_s;
    for (size_t i = 0; i < rank->phases.count; i++) {
        add_to_phase(rank->job, &phases[i]);
        writer_add(rank->job->writer, REPORT_RANK_PHASES, &phases[i]);
    }
}

static struct job_call *find_call(struct rank *rank, int32_t name)
{
    const char *copy;
    struct job_call *call =
        job_get(rank->job, &rank->job->calls, 0, name_at(rank, name), &copy);

    if (call && copy) {
        call->row.name = copy;
        call->row.wait_s = NAN;
        call->rank_row = JM_NONE;
    }
    return call;
}

int32_t rank_call_row(struct rank *rank, int32_t name)
{
    const struct job_call *call = find_call(rank, name);

    return call ? dict_index(&rank->job->calls, call) : JM_NONE;
}

static void add_to_call(struct job_call *sum,
                        const struct report_rank_call *part, uint32_t flags)
{
    if (sum->rank_row != part->rank_row) {
        sum->rank_row = part->rank_row;
        sum->rank_time_s = 0;
        sum->row.rank_count++;
    }
    sum->row.synchronises |= (flags & JM_CALL_SYNCHRONISES) != 0;
    sum->row.setup |= (flags & JM_CALL_SETUP) != 0;
    add_count(&sum->row.count, part->count);
    add_count(&sum->row.bytes, part->bytes);
    sum->row.time_s += part->time_s;
    sum->rank_time_s += part->time_s;
    sum->row.time_max_s = fmax(sum->row.time_max_s, sum->rank_time_s);
    if (part->time_quality > sum->row.time_quality)
        sum->row.time_quality = part->time_quality;
}

static void write_call(struct rank *rank, const struct jm_call *call,
                       bool bytes_known)
{
    struct report_rank_phase *phase = phase_at(rank, call->phase);
    struct job_call *sum = find_call(rank, call->name);
    struct report_rank_call row = {
        .rank_row = rank->index,
        .phase_row = rank_phase_row(rank, call->phase),
        .count = part_count(call->count),
        .bytes = bytes_known ? part_count(call->bytes) : JM_NONE,
        .time_s = part_amount(call->time_s),
        .time_quality = part_quality(call->time_quality, call->time_s),
    };
    double helper_s = 0;

    if (!sum)
        return;
    row.call_row = dict_index(&rank->job->calls, sum);
    add_to_call(sum, &row, call->flags);
    if (rank->has_helpers && call->helper_s > 0)
        helper_s = fmin(call->helper_s, row.time_s);
    sum->row.helper_s += helper_s;
    rank->row.mpi_s += row.time_s - helper_s;
    if (call->flags & JM_CALL_SETUP)
        rank->row.mpi_setup_s += row.time_s;
    if (phase)
        phase->mpi_s += row.time_s - helper_s;
    writer_add(rank->job->writer, REPORT_RANK_CALLS, &row);
}

static void write_phase_counters(struct rank *rank)
{
    const struct array *records = &rank->records[JM_RECORD_PHASE_COUNTERS];
    const struct jm_phase_counter *counters = records->items;

    for (size_t i = 0; i < records->count; i++) {
        int32_t quality = part_quality(counters[i].quality, counters[i].value);
        struct report_phase_counter row = {
            .rank_row = rank->index,
            .phase_row = rank_phase_row(rank, counters[i].phase),
            .event_row =
                job_event(rank->job, name_at(rank, counters[i].name), ""),
            .value = quality == JM_QUALITY_MISSING ? NAN : counters[i].value,
            .quality = quality,
        };

        if (row.phase_row == JM_NONE)
            continue;
        traffic_describe_phase(rank->task, name_at(rank, counters[i].name),
                               row.value, phase_at(rank, counters[i].phase));
        writer_add(rank->job->writer, REPORT_PHASE_COUNTERS, &row);
    }
}

static void write_messages(struct rank *rank, bool bytes_known)
{
    const struct jm_message_size *sizes =
        rank->records[JM_RECORD_MESSAGE_SIZES].items;
    const struct jm_peer *peers = rank->records[JM_RECORD_PEERS].items;

    for (size_t i = 0; i < rank->records[JM_RECORD_MESSAGE_SIZES].count; i++) {
        struct report_message_size row = {rank->index,
                                          part_count(sizes[i].min_bytes),
                                          part_count(sizes[i].count)};

        writer_add(rank->job->writer, REPORT_MESSAGE_SIZES, &row);
    }
    for (size_t i = 0; i < rank->records[JM_RECORD_PEERS].count; i++) {
        struct report_peer row = {
            rank->index, part_id(peers[i].rank), part_count(peers[i].count),
            bytes_known ? part_count(peers[i].bytes) : JM_NONE};

        writer_add(rank->job->writer, REPORT_PEERS, &row);
    }
}

static void write_spans(struct rank *rank)
{
    const struct array *records = &rank->records[JM_RECORD_TIMELINE];
    const struct jm_span *spans = records->items;

    for (size_t i = 0; i < records->count; i++) {
        struct report_span row = {rank->index,
                                  rank_phase_row(rank, spans[i].phase),
                                  (float)part_amount(spans[i].start_s),
                                  (float)part_amount(spans[i].duration_s)};

        writer_add(rank->job->writer, REPORT_SPANS, &row);
    }
}

static void add_waiting(struct rank *rank)
{
    const struct array *records = &rank->records[JM_RECORD_SYNCS];
    const struct jm_sync *syncs = records->items;

    rank->row.wait_s = 0;
    for (size_t i = 0; i < records->count; i++) {
        struct job_call *call = find_call(rank, syncs[i].name);
        double wait_s;

        if (!call)
            return;
        wait_s =
            worlds_wait_s(rank->job, rank->world, call->row.name, &syncs[i]);
        known_add(&call->row.wait_s, wait_s);
        rank->row.wait_s += wait_s;
    }
}

/* Automatic phases are for a program that marks none, on any rank. */
static void drop_automatic_phases(struct rank *rank, int32_t world_size)
{
    struct array *phases = &rank->records[JM_RECORD_PHASES];

    if (phases->count > 0
        && ((const struct jm_phase *)phases->items)->origin
               == JM_PHASE_AUTOMATIC
        && worlds_mark_phases(rank->job, rank->world, world_size))
        phases->count = rank->records[JM_RECORD_TIMELINE].count = 0;
}

static int32_t find_world(struct rank *rank, const struct jm_rank *summary)
{
    struct dict *worlds = &rank->job->worlds;
    const char *copy;
    struct job_world *world =
        job_get(rank->job, worlds, summary->world_size, rank->world, &copy);

    if (!world)
        return JM_NONE;
    if (copy)
        world->row =
            (struct report_world){copy, part_id(summary->world_size), 0};
    world->row.rank_count++;
    return dict_index(worlds, world);
}

static void describe_mpi(struct rank *rank, const struct jm_rank *summary)
{
    struct report_rank *row = &rank->row;
    double elapsed_s = part_amount(part_amount(summary->end_time_s)
                                   - part_amount(summary->start_time_s));
    struct job_call *last_call = summary->last_call_name >= 0
                                     ? find_call(rank, summary->last_call_name)
                                     : NULL;

    if (summary->rank >= 0) {
        row->rank = summary->rank;
        row->world_row = find_world(rank, summary);
    }
    if (!isnan(elapsed_s)) {
        row->start_time_s = summary->start_time_s;
        row->elapsed_s = elapsed_s;
    }
    if (last_call)
        row->last_call_row = dict_index(&rank->job->calls, last_call);
    row->mpi_s = 0;
    row->mpi_setup_s = 0;
    row->overhead_s = part_amount(summary->overhead_s);
    row->peak_rss_bytes =
        fmax(row->peak_rss_bytes, part_amount(summary->peak_rss_bytes));
    if (summary->on_cpu_s > 0) {
        row->on_cpu_s = part_amount(summary->on_cpu_s);
        row->cpu_wait_s = part_amount(summary->cpu_wait_s);
    }
    row->last_peer = part_id(summary->last_peer);
    row->in_call_s = part_amount(summary->in_call_s);
    row->collective_count = part_count(summary->collective_count);
    row->finalized = summary->flags & JM_RANK_FINALIZED;
    row->table_full = summary->flags & JM_RANK_TABLE_FULL;
    row->unbalanced_phases = summary->flags & JM_RANK_UNBALANCED_PHASES;
}

/* If the main thread sleeps, the threads in MPI are the rank's workers. */
static void find_helpers(struct rank *rank, const struct jm_rank *summary)
{
    struct report_rank *row = &rank->row;
    double awake_share = (row->on_cpu_s + row->cpu_wait_s) / row->elapsed_s;

    if (isnan(awake_share))
        awake_share = rank->on_cpu_share + rank->cpu_wait_share;
    rank->has_helpers = awake_share > AWAKE_MIN_SHARE;
    if (rank->has_helpers && summary->flags & JM_RANK_HELPER_CALLED_LAST)
        row->in_call_s = NAN;
}

static void write_mpi(struct rank *rank, struct node *node,
                      const struct node_task *task,
                      const struct jm_rank *summary)
{
    const struct array *calls = &rank->records[JM_RECORD_CALLS];
    bool bytes_known = !(summary->flags & JM_RANK_BYTES_UNKNOWN);

    worlds_name(summary->world_name < 0 ? NULL
                                        : name_at(rank, summary->world_name),
                rank->row.step, rank->world);
    drop_automatic_phases(rank, summary->world_size);
    describe_mpi(rank, summary);
    find_helpers(rank, summary);
    list_phases(rank);
    rank->row.last_phase_row = rank_phase_row(rank, summary->last_phase);
    for (size_t i = 0; i < calls->count; i++)
        write_call(rank, (const struct jm_call *)calls->items + i, bytes_known);
    energy_spread_rank(node, task, &rank->row, rank->records, &rank->phases);
    write_phase_counters(rank);
    write_phases(rank);
    write_messages(rank, bytes_known);
    write_spans(rank);
    if (bytes_known)
        add_waiting(rank);
    /* Threads in MPI at the same time can add up to more than the wall time. */
    rank->row.compute_s = rank->row.elapsed_s - rank->row.mpi_s;
    if (rank->row.compute_s < 0)
        rank->row.compute_s = 0;
    if (rank->row.world_row != JM_NONE)
        worlds_add_rank(rank->job, &rank->row, calls->items, calls->count);
}

static void note_static_mpi(struct rank *rank)
{
    job_note(rank->job, rank->row.node_row, JM_TOPIC_MPI,
             "MPI is linked statically into the program, so its calls were not "
             "seen",
             "link the program with the shared MPI library");
    rank->row.mpi_s = rank->row.mpi_setup_s = rank->row.wait_s = NAN;
    rank->row.compute_s = NAN;
}

void rank_write_mpi(struct rank *rank, struct node *node,
                    const struct jm_rank *summary)
{
    bool is_static = summary->flags & JM_RANK_STATIC_MPI;

    /* Unless it marks phases, such a rank reports only as it exits. */
    if (!is_static || rank->records[JM_RECORD_PHASES].count > 0)
        write_mpi(rank, node, rank->task, summary);
    if (is_static)
        note_static_mpi(rank);
}
