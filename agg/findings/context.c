#include "agg/findings/context.h"

#include <stdlib.h>
#include <string.h>

#include "agg/report/columns.h"

#define HOUR_S 3600

static void fail_memory(struct rule_context *context)
{
    if (!context->failed)
        jm_fail(context->error, "not enough memory to analyse %zu ranks",
                context->rank_count);
    context->failed = true;
}

void *context_allocate(struct rule_context *context, size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);

    if (!memory)
        fail_memory(context);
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

void context_start(struct rule_context *context)
{
    const struct jm_source *source = context->source;
    const size_t member_size = sizeof(const struct report_rank *);
    size_t count = 0, numbered_steps = 0;

    for (size_t i = 0; i < report_count(source->report, REPORT_STEPS); i++)
        numbered_steps += source->steps[i].step >= 0;
    context->has_many_steps = numbered_steps > 1;
    context->rank_count = report_count(source->report, REPORT_RANKS);
    context->node_count = report_count(source->report, REPORT_NODES);
    context->world_count = report_count(source->report, REPORT_WORLDS);
    context->worlds =
        context_allocate(context, context->world_count, sizeof(struct world));
    context->findings.items = context_allocate(context, 0, 1);
    context->members =
        context_allocate(context, context->rank_count, member_size);
    if (!context->worlds || !context->members)
        return;
    for (size_t i = 0; i < context->rank_count; i++)
        if (is_timed_member(&source->ranks[i]))
            context->members[count++] = &source->ranks[i];
    for (size_t i = 0; i < context->world_count; i++)
        context->worlds[i].other_step = JM_NONE;
    qsort(context->members, count, member_size, compare_members);
    for (size_t i = 0; i < count; i++) {
        struct world *world = &context->worlds[context->members[i]->world_row];

        if (world->count++ == 0)
            world->ranks = &context->members[i];
        if (context->members[i]->step != world->ranks[0]->step)
            world->other_step = context->members[i]->step;
    }
    for (size_t i = 0; i < context->world_count; i++)
        context->worlds[i].lacks_ranks =
            source->worlds[i].size > (int64_t)context->worlds[i].count;
}

void context_end(struct rule_context *context)
{
    free(context->worlds);
    free(context->members);
}

double context_threshold(const struct rule_context *context,
                         const struct rule *rule)
{
    double value =
        rule->threshold_key
            ? jm_config_threshold(context->config, rule->threshold_key)
            : NAN;

    return isnan(value) ? rule->threshold_default : value;
}

void *context_read(struct rule_context *context, enum report_table table,
                   int32_t owner_row, size_t *count)
{
    struct report *report = context->source->report;
    void *rows = NULL;
    size_t first;

    if (!context->failed
        && report_find(report, table, owner_row, &first, count, context->error)
               == 0)
        rows = context_allocate(context, *count, column_tables[table].row_size);
    if (rows
        && report_read(report, table, first, *count, rows, context->error) == 0)
        return rows;
    free(rows);
    context->failed = true;
    *count = 0;
    return NULL;
}

const void *context_rows(struct rule_context *context, enum report_table table,
                         size_t *count)
{
    struct report *report = context->source->report;
    const void *rows =
        context->failed ? NULL : report_rows(report, table, context->error);

    context->failed = !rows;
    *count = rows ? report_count(report, table) : 0;
    return rows;
}

int32_t context_row(const struct rule_context *context,
                    const struct report_rank *rank)
{
    return (int32_t)(rank - context->source->ranks);
}

bool context_next_node_ranks(const struct rule_context *context,
                             struct node_ranks *local)
{
    const struct report_rank *all = context->source->ranks;
    const struct report_rank *first =
        local->ranks ? local->ranks + local->count : all;
    const struct report_rank *end = first;

    while (end < all + context->rank_count && end->node_row == first->node_row
           && end->step == first->step)
        end++;
    *local = (struct node_ranks){first, (size_t)(end - first)};
    return local->count > 0;
}

bool context_ran_together(const struct report_rank *a,
                          const struct report_rank *b)
{
    return a->start_time_s <= b->start_time_s + b->elapsed_s
           && b->start_time_s <= a->start_time_s + a->elapsed_s;
}

bool context_found(const struct rule_context *context, const struct rule *rule,
                   int32_t step, int32_t node_row)
{
    const struct finding *findings = context->findings.items;

    for (size_t i = 0; i < context->findings.count; i++)
        if (strcmp(findings[i].rule, rule->name) == 0
            && (step == JM_NONE || findings[i].step == step)
            && (node_row == JM_NONE || findings[i].node_row == node_row))
            return true;
    return false;
}

bool context_found_near(const struct rule_context *context,
                        const struct rule *rule, const struct report_rank *rank)
{
    const struct world *world;

    if (context_found(context, rule, rank->step, JM_NONE))
        return true;
    if (rank->world_row == JM_NONE
        || !context_found(context, rule, JM_NONE, JM_NONE))
        return false;
    world = &context->worlds[rank->world_row];
    return world->other_step != JM_NONE
           && context_found(context, rule,
                            rank->step == world->other_step
                                ? world->ranks[0]->step
                                : world->other_step,
                            JM_NONE);
}

static double node_cpus(const struct report_node *node)
{
    return node->allocated_cpus > 0 ? node->allocated_cpus
                                    : fmax(node->rank_count, 1);
}

/* Time that is saved is taken to cost what the job's time did on average. */
static double joules_per_core_s(const struct rule_context *context)
{
    double joules = 0, core_s = 0;

    for (size_t i = 0; i < context->node_count; i++) {
        const struct report_node *node = &context->source->nodes[i];

        if (isfinite(node->energy.joules + node->watched_s)) {
            joules += node->energy.joules;
            core_s += node_cpus(node) * node->watched_s;
        }
    }
    return core_s > 0 ? joules / core_s : NAN;
}

struct finding *context_add(struct rule_context *context,
                            const struct report_rank *rank, double core_s)
{
    struct finding *finding =
        array_append(&context->findings, NULL, sizeof(*finding), 1);

    if (!finding) {
        fail_memory(context);
        finding = &context->spare;
    }
    *finding = (struct finding){
        .rule = context->rule->name,
        .fatal = context->rule->fatal,
        .step = rank ? rank->step : JM_NONE,
        .rank = rank ? rank->rank : JM_NONE,
        .rank_row = rank ? context_row(context, rank) : JM_NONE,
        .node_row = rank ? rank->node_row : JM_NONE,
        .phase_row = JM_NONE,
        .core_hours = core_s / HOUR_S,
        .joules = core_s * joules_per_core_s(context),
    };
    return finding;
}

double context_rank_cpus(const struct rule_context *context,
                         const struct report_rank *rank)
{
    const struct report_node *node = &context->source->nodes[rank->node_row];
    double ranks = fmax(node->rank_count, 1);

    /* With more ranks than CPUs, they may belong to steps that took turns. */
    return fmax(node_cpus(node) / ranks, 1);
}

double context_world_core_s(const struct rule_context *context,
                            const struct world *world, double time_s)
{
    double cpus = 0;

    for (size_t i = 0; i < world->count; i++)
        cpus += context_rank_cpus(context, world->ranks[i]);
    return cpus * time_s;
}

void finding_append(char *text, const char *format, ...)
{
    size_t used = strlen(text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text + used, FINDING_TEXT_BYTES - used, format, arguments);
    va_end(arguments);
}

void finding_append_rank(char *text, const struct rule_context *context,
                         const struct report_rank *rank)
{
    const struct jm_source *source = context->source;

    finding_append(text, "%s %d", rank->world_row < 0 ? "task" : "rank",
                   rank->rank);
    if (context->has_many_steps && rank->step >= 0)
        finding_append(text, " of step %d", rank->step);
    finding_append(text, " on %.64s", source->nodes[rank->node_row].name);
}

void finding_append_phase(char *text, const struct rule_context *context,
                          const char *before, int32_t phase_row)
{
    const struct report_phase *phase;
    const char *relation = " in phase";

    if (phase_row == JM_NONE)
        return;
    phase = &context->source->phases[phase_row];
    /* An automatic phase has the name of the call site that ends it, or is
     * called "after" the last one.
     */
    if (phase->origin == JM_PHASE_AUTOMATIC && strstr(phase->path, "+0x"))
        relation = strncmp(phase->path, "after ", strlen("after ")) == 0
                       ? ""
                       : " before the collective at";
    finding_append(text, "%s%s %.100s", before, relation, phase->path);
}
