#include "agg/findings/findings.h"

#include <stdlib.h>

#include "agg/findings/rules.h"

/* A job of many steps may have the same fault in each. */
#define FINDINGS_PER_RULE_MAX 5

struct rule {
    const char *name;
    void (*apply)(struct rule_context *context);
    bool fatal;
};

/* A rule may leave out what an earlier one has explained. */
static const struct rule rules[] = {
    {"failed_rank", rule_failed_rank, true},
    {"hang", rule_hang, true},
    {"shared_cpu", rule_shared_cpu, false},
    {"slow_node", rule_slow_node, false},
    {"straggler", rule_straggler, false},
    {"tiny_messages", rule_tiny_messages, false},
    {"mpi_time", rule_mpi_time, false},
    {"idle_nodes", rule_idle_nodes, false},
    {"idle_cpus", rule_idle_cpus, false},
    {"idle_gpus", rule_idle_gpus, false},
    {"bandwidth_saturation", rule_bandwidth_saturation, false},
    {"memory_limit", rule_memory_limit, false},
    {"memory_growth", rule_memory_growth, false},
};

static const struct rule *rule_of(const struct finding *finding)
{
    const struct rule *rule = rules;

    while (rule->name != finding->rule)
        rule++;
    return rule;
}

/* Where a job's energy is known, so are the joules of what it could save. */
static double saving(const struct finding *finding)
{
    return fmax(isnan(finding->joules) ? finding->core_hours : finding->joules,
                0);
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    const struct rule *a_rule = rule_of(a), *b_rule = rule_of(b);
    double a_saving = saving(a), b_saving = saving(b);

    if (a_rule != b_rule && (a->fatal || b->fatal || a_saving == b_saving))
        return ARRAY_ORDER(a_rule, b_rule);
    if (a_saving != b_saving)
        return ARRAY_ORDER(b_saving, a_saving);
    return a->step != b->step ? ARRAY_ORDER(a->step, b->step)
                              : ARRAY_ORDER(a->node_row, b->node_row);
}

static size_t keep_the_first(struct finding *findings, size_t count)
{
    size_t counts[JM_COUNT(rules)] = {0};
    size_t kept = 0;

    for (size_t i = 0; i < count; i++)
        if (++counts[rule_of(&findings[i]) - rules] <= FINDINGS_PER_RULE_MAX)
            findings[kept++] = findings[i];
    return kept;
}

int findings_diagnose(const struct jm_source *source,
                      const struct jm_config *config,
                      struct diagnosis *diagnosis, struct jm_error *error)
{
    struct rule_context context = {
        .source = source, .limits = &config->findings, .error = error};

    context_start(&context);
    for (size_t i = 0; i < JM_COUNT(rules) && !context.failed; i++) {
        context.rule = rules[i].name;
        context.fatal = rules[i].fatal;
        rules[i].apply(&context);
    }
    if (context.failed) {
        array_release(&context.findings);
    } else {
        array_sort(&context.findings, sizeof(struct finding), compare_findings);
        *diagnosis = (struct diagnosis){
            .efficiency = efficiency_of(context.worlds, context.world_count),
            .findings = context.findings.items,
            .finding_count =
                keep_the_first(context.findings.items, context.findings.count),
        };
    }
    context_end(&context);
    return context.failed ? -1 : 0;
}

void findings_release(struct diagnosis *diagnosis)
{
    free(diagnosis->findings);
    diagnosis->findings = NULL;
    diagnosis->finding_count = 0;
}
