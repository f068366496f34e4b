#include "agg/analysis/inquiry.h"

#include <stdlib.h>
#include <string.h>

#include "agg/report/columns.h"

#define HOUR_S 3600

static void fail_memory(struct inquiry *inquiry)
{
    if (!inquiry->failed)
        jm_fail(inquiry->error, "not enough memory to analyse %zu ranks",
                inquiry->rank_count);
    inquiry->failed = true;
}

void *inquiry_allocate(struct inquiry *inquiry, size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);

    if (!memory)
        fail_memory(inquiry);
    return memory;
}

static bool is_timed_member(const struct report_rank *rank)
{
    return rank->world_row >= 0 && isfinite(rank->compute_s + rank->mpi_s);
}

static int compare_members(const void *left, const void *right)
{
    const struct report_rank *a = *(const struct report_rank *const *)left;
    const struct report_rank *b = *(const struct report_rank *const *)right;

    if (a->world_row != b->world_row)
        return ARRAY_ORDER(a->world_row, b->world_row);
    return a->compute_s != b->compute_s
               ? ARRAY_ORDER(a->compute_s, b->compute_s)
               : ARRAY_ORDER(b, a);
}

void inquiry_start(struct inquiry *inquiry)
{
    const struct jm_source *source = inquiry->source;
    const size_t member_size = sizeof(const struct report_rank *);
    size_t count = 0;

    inquiry->rank_count = report_count(source->report, REPORT_RANKS);
    inquiry->node_count = report_count(source->report, REPORT_NODES);
    inquiry->world_count = report_count(source->report, REPORT_WORLDS);
    inquiry->worlds =
        inquiry_allocate(inquiry, inquiry->world_count, sizeof(struct world));
    inquiry->findings.items = inquiry_allocate(inquiry, 0, 1);
    inquiry->members =
        inquiry_allocate(inquiry, inquiry->rank_count, member_size);
    if (!inquiry->worlds || !inquiry->members)
        return;
    for (size_t i = 0; i < inquiry->rank_count; i++)
        if (is_timed_member(&source->ranks[i]))
            inquiry->members[count++] = &source->ranks[i];
    qsort(inquiry->members, count, member_size, compare_members);
    for (size_t i = 0; i < count; i++) {
        struct world *world = &inquiry->worlds[inquiry->members[i]->world_row];

        if (world->count++ == 0)
            world->ranks = &inquiry->members[i];
    }
}

void inquiry_end(struct inquiry *inquiry)
{
    free(inquiry->worlds);
    free(inquiry->members);
}

void *inquiry_read(struct inquiry *inquiry, enum report_table table,
                   int32_t owner_row, size_t *count)
{
    struct report *report = inquiry->source->report;
    void *rows = NULL;
    size_t first;

    if (!inquiry->failed
        && report_find(report, table, owner_row, &first, count, inquiry->error)
               == 0)
        rows = inquiry_allocate(inquiry, *count, column_tables[table].row_size);
    if (rows
        && report_read(report, table, first, *count, rows, inquiry->error) == 0)
        return rows;
    free(rows);
    inquiry->failed = true;
    *count = 0;
    return NULL;
}

const void *inquiry_rows(struct inquiry *inquiry, enum report_table table,
                         size_t *count)
{
    struct report *report = inquiry->source->report;
    const void *rows =
        inquiry->failed ? NULL : report_rows(report, table, inquiry->error);

    inquiry->failed = !rows;
    *count = rows ? report_count(report, table) : 0;
    return rows;
}

int32_t inquiry_row(const struct inquiry *inquiry,
                    const struct report_rank *rank)
{
    return (int32_t)(rank - inquiry->source->ranks);
}

bool inquiry_next_crew(const struct inquiry *inquiry, struct crew *crew)
{
    const struct report_rank *all = inquiry->source->ranks;
    const struct report_rank *first =
        crew->ranks ? crew->ranks + crew->count : all;
    const struct report_rank *end = first;

    while (end < all + inquiry->rank_count && end->node_row == first->node_row
           && end->step == first->step)
        end++;
    *crew = (struct crew){first, (size_t)(end - first)};
    return crew->count > 0;
}

bool inquiry_ran_together(const struct report_rank *a,
                          const struct report_rank *b)
{
    return a->start_time_s <= b->start_time_s + b->elapsed_s
           && b->start_time_s <= a->start_time_s + a->elapsed_s;
}

bool inquiry_found(const struct inquiry *inquiry, const char *rule,
                   int32_t step, int32_t node_row)
{
    const struct finding *findings = inquiry->findings.items;

    for (size_t i = 0; i < inquiry->findings.count; i++)
        if (strcmp(findings[i].rule, rule) == 0
            && (step == JM_NONE || findings[i].step == step)
            && (node_row == JM_NONE || findings[i].node_row == node_row))
            return true;
    return false;
}

static double node_cpus(const struct report_node *node)
{
    return node->allocated_cpus > 0 ? node->allocated_cpus
                                    : fmax(node->rank_count, 1);
}

/* Time that is saved is taken to cost what the job's time did on average. */
static double joules_per_core_s(const struct inquiry *inquiry)
{
    double joules = 0, core_s = 0;

    for (size_t i = 0; i < inquiry->node_count; i++) {
        const struct report_node *node = &inquiry->source->nodes[i];

        if (isfinite(node->energy.joules + node->watched_s)) {
            joules += node->energy.joules;
            core_s += node_cpus(node) * node->watched_s;
        }
    }
    return core_s > 0 ? joules / core_s : NAN;
}

struct finding *inquiry_add(struct inquiry *inquiry,
                            const struct report_rank *rank, double core_s)
{
    struct finding *finding =
        array_append(&inquiry->findings, NULL, sizeof(*finding), 1);

    if (!finding) {
        fail_memory(inquiry);
        finding = &inquiry->spare;
    }
    *finding = (struct finding){
        .rule = inquiry->rule,
        .fatal = inquiry->fatal,
        .step = rank ? rank->step : JM_NONE,
        .rank = rank ? rank->rank : JM_NONE,
        .rank_row = rank ? inquiry_row(inquiry, rank) : JM_NONE,
        .node_row = rank ? rank->node_row : JM_NONE,
        .phase_row = JM_NONE,
        .core_hours = core_s / HOUR_S,
        .joules = core_s * joules_per_core_s(inquiry),
    };
    return finding;
}

double inquiry_rank_cpus(const struct inquiry *inquiry,
                         const struct report_rank *rank)
{
    const struct report_node *node = &inquiry->source->nodes[rank->node_row];
    double ranks = fmax(node->rank_count, 1);

    /* With more ranks than CPUs, they may belong to steps that took turns. */
    return fmax(node_cpus(node) / ranks, 1);
}

double inquiry_world_core_s(const struct inquiry *inquiry,
                            const struct world *world, double time_s)
{
    double cpus = 0;

    for (size_t i = 0; i < world->count; i++)
        cpus += inquiry_rank_cpus(inquiry, world->ranks[i]);
    return cpus * time_s;
}

void finding_say(char *text, const char *format, ...)
{
    size_t used = strlen(text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text + used, FINDING_TEXT_BYTES - used, format, arguments);
    va_end(arguments);
}

void finding_say_rank(char *text, const struct inquiry *inquiry,
                      const struct report_rank *rank)
{
    const struct jm_source *source = inquiry->source;
    size_t numbered_steps = 0;

    for (size_t i = 0; i < report_count(source->report, REPORT_STEPS); i++)
        numbered_steps += source->steps[i].step >= 0;
    finding_say(text, "%s %d", rank->world_row < 0 ? "task" : "rank",
                rank->rank);
    if (numbered_steps > 1 && rank->step >= 0)
        finding_say(text, " of step %d", rank->step);
    finding_say(text, " on %.64s", source->nodes[rank->node_row].name);
}

void finding_say_phase(char *text, const struct inquiry *inquiry,
                       const char *before, int32_t phase_row)
{
    if (phase_row != JM_NONE)
        finding_say(text, "%s in phase %.100s", before,
                    inquiry->source->phases[phase_row].path);
}
