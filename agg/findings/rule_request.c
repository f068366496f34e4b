/* A request to Slurm that was much too large, or whose time was too short. */
#include "agg/analysis/sizing.h"
#include "agg/findings/rules.h"

/* Less than this is not worth a change to the script. */
#define SPARE_MIN_BYTES 0x1p29
#define SPARE_MIN_S 600

static void append_basis(struct finding *finding,
                         const struct jm_source *source)
{
    size_t count = source->earlier.count;

    if (count > 0)
        finding_append(finding->evidence, "this run and %zu earlier one%s",
                       count, JM_PLURAL(count));
    else
        finding_append(finding->evidence, "this run");
}

static void apply_oversized_request(struct rule_context *context)
{
    const struct jm_source *source = context->source;
    struct sizing sizing = sizing_of(source);
    double limit_s = source->job->time_limit_s;
    double request_bytes = sizing_memory_request_bytes(source);
    bool in_time = sizing.needed_s < context->threshold * limit_s
                   && limit_s - sizing.advised_s >= SPARE_MIN_S;
    bool in_memory = sizing.needed_bytes < context->threshold * request_bytes
                     && request_bytes - sizing.advised_bytes >= SPARE_MIN_BYTES;
    char options[SIZING_TEXT_BYTES];
    struct finding *finding;

    if (!(in_time || in_memory)
        || !(source->job->elapsed_s >= context->config->min_run_s))
        return;
    finding = context_add(context, NULL, NAN);
    finding_append(finding->message, "the job needed only ");
    append_basis(finding, source);
    finding_append(finding->evidence, " needed at most ");
    if (in_memory) {
        finding_append(finding->message, "%s of its memory",
                       PERCENT(sizing.needed_bytes / request_bytes));
        finding_append(finding->evidence, "%s of the %s on a node",
                       BYTES(sizing.needed_bytes), BYTES(request_bytes));
    }
    if (in_time) {
        finding_append(finding->message, "%s%s of its time limit",
                       in_memory ? " and " : "",
                       PERCENT(sizing.needed_s / limit_s));
        finding_append(finding->evidence, "%s%s of the limit of %s",
                       in_memory ? ", and " : "", SECONDS(sizing.needed_s),
                       SECONDS(limit_s));
    }
    finding_append(finding->action, "to start sooner, ask for %s",
                   sizing_options(in_time ? sizing.advised_s : NAN,
                                  in_memory ? sizing.advised_bytes : NAN,
                                  options));
}

const struct rule rule_oversized_request = {
    .name = "oversized_request",
    .apply = apply_oversized_request,
    .threshold_key = "oversized",
    .threshold_default = 0.25, /* of the request, used */
};

/* How long the job would have taken is unknown, unless earlier runs tell. */
static void add_timeout(struct rule_context *context)
{
    const struct jm_source *source = context->source;
    double limit_s = fmax(source->job->time_limit_s, source->job->elapsed_s);
    struct finding *finding = context_add(context, NULL, NAN);
    double advised_s = 2 * limit_s;
    char options[SIZING_TEXT_BYTES];

    finding->fatal = true;
    finding_append(finding->message, "Slurm ended the job at its time limit");
    if (isfinite(source->job->time_limit_s))
        finding_append(finding->message, " of %s",
                       SECONDS(source->job->time_limit_s));
    finding_append(finding->evidence, "it ran for %s, and no rank was stuck",
                   SECONDS(source->job->elapsed_s));
    if (source->earlier.count > 0 && source->earlier.elapsed_s > limit_s) {
        advised_s = sizing_advised_s(source->earlier.elapsed_s);
        finding_append(finding->evidence, "; earlier runs took up to %s",
                       SECONDS(source->earlier.elapsed_s));
    }
    finding_append(finding->action,
                   "try %s, or save its state on --signal=USR1@120",
                   sizing_options(advised_s, NAN, options));
}

static void apply_time_limit(struct rule_context *context)
{
    const struct report_job *job = context->source->job;
    struct sizing sizing = sizing_of(context->source);
    char options[SIZING_TEXT_BYTES];
    struct finding *finding;

    /* More time does not help a job that has crashed or hung. */
    if (job->ending.state == REPORT_STATE_TIMEOUT && isfinite(job->elapsed_s)
        && context->findings.count == 0)
        add_timeout(context);
    if (!(job->elapsed_s > context->threshold * job->time_limit_s)
        || isnan(sizing.advised_s))
        return;
    finding = context_add(context, NULL, NAN);
    finding_append(finding->message, "the job took %s of its time limit",
                   PERCENT(job->elapsed_s / job->time_limit_s));
    finding_append(finding->evidence, "it ran for %s, and the limit was %s",
                   SECONDS(job->elapsed_s), SECONDS(job->time_limit_s));
    finding_append(finding->action, "a slower run would be killed: ask for %s",
                   sizing_options(sizing.advised_s, NAN, options));
}

const struct rule rule_time_limit = {
    .name = "time_limit",
    .apply = apply_time_limit,
    .threshold_key = "time_limit",
    .threshold_default = 0.90, /* of the limit, used */
};
