#include "agg/findings/findings.h"

#include <stdlib.h>
#include <string.h>

#include "agg/analysis/charge.h"
#include "agg/analysis/highlights.h"
#include "agg/findings/rules.h"

static const struct rule *const rules[] = {FOR_EACH_RULE(RULE_ADDRESS)};

static size_t rule_index(const struct finding *finding)
{
    size_t index = 0;

    while (rules[index]->name != finding->rule)
        index++;
    return index;
}

/* Findings are ranked by joules, or by core-hours where energy is unknown. */
static double saving(const struct finding *finding)
{
    return fmax(isnan(finding->joules) ? finding->core_hours : finding->joules,
                0);
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    size_t a_rule = rule_index(a), b_rule = rule_index(b);
    double a_saving = saving(a), b_saving = saving(b);

    if (a->fatal != b->fatal)
        return a->fatal ? -1 : 1;
    if (a_rule != b_rule && (a->fatal || a_saving == b_saving))
        return ARRAY_ORDER(a_rule, b_rule);
    if (a_saving != b_saving)
        return ARRAY_ORDER(b_saving, a_saving);
    return a->step != b->step ? ARRAY_ORDER(a->step, b->step)
                              : ARRAY_ORDER(a->node_row, b->node_row);
}

static size_t limit_each_rule(struct finding *findings, size_t count)
{
    size_t counts[JM_COUNT(rules)] = {0};
    size_t kept = 0;

    for (size_t i = 0; i < count; i++)
        if (++counts[rule_index(&findings[i])] <= FINDINGS_PER_RULE_MAX)
            findings[kept++] = findings[i];
    return kept;
}

/* A message that blames a rank has already named its step. */
static void name_steps(const struct rule_context *context)
{
    struct finding *findings = context->findings.items;

    for (size_t i = 0; context->has_many_steps && i < context->findings.count;
         i++) {
        char message[FINDING_TEXT_BYTES] = "";

        if (findings[i].step < 0 || strstr(findings[i].message, " of step "))
            continue;
        finding_append(message, "in step %d, %s", findings[i].step,
                       findings[i].message);
        memcpy(findings[i].message, message, sizeof(message));
    }
}

static struct efficiency find_efficiency(const struct rule_context *context)
{
    if (highlight_note(context->source, JM_TOPIC_MPI)
        || charge_was_suspended(context->source->job))
        return (struct efficiency){NAN, NAN, NAN};
    return efficiency_of(context->worlds, context->world_count);
}

/* A suspended job seems to idle or to hang. Only why it died is still certain.
 */
static bool applies(const struct rule *rule, const struct report_job *job)
{
    return !charge_was_suspended(job) || (rule->fatal && rule != &rule_hang);
}

int findings_diagnose(const struct jm_source *source,
                      const struct jm_config *config,
                      struct diagnosis *diagnosis, struct jm_error *error)
{
    struct rule_context context = {
        .source = source, .config = config, .error = error};

    context_start(&context);
    for (size_t i = 0; i < JM_COUNT(rules) && !context.failed; i++) {
        context.rule = rules[i];
        context.threshold = context_threshold(&context, rules[i]);
        if (applies(rules[i], source->job))
            rules[i]->apply(&context);
    }
    if (context.failed) {
        array_release(&context.findings);
    } else {
        name_steps(&context);
        array_sort(&context.findings, sizeof(struct finding), compare_findings);
        *diagnosis = (struct diagnosis){
            .efficiency = find_efficiency(&context),
            .is_too_short = source->job->elapsed_s < config->min_run_s,
            .findings = context.findings.items,
            .finding_count =
                limit_each_rule(context.findings.items, context.findings.count),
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
