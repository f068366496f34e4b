/* OpenMP threads that have too little to do, or no CPU of their own. */
#include <stdlib.h>

#include "agg/findings/rules.h"

#define EFFICIENCY_MIN 0.7
#define WORK_MIN_S 1.0
/* Of the time that all of the job's ranks ran. */
#define LOSS_SHARE_MIN 0.1
/* Without a known team, a thread counts if it worked this share of the time. */
#define BUSY_SHARE_MIN 0.05

struct team {
    int32_t size;
    double work_s;
    double least_s;
    double most_s;
    int32_t cpu; /* the one that all its threads ran on, or JM_NONE */
};

static struct team read_team(struct rule_context *context,
                             const struct report_rank *rank)
{
    struct team team = {.least_s = INFINITY, .cpu = JM_NONE};
    size_t count, sampled = 0, together = 0;
    struct report_thread *threads = context_read(
        context, REPORT_THREADS, context_row(context, rank), &count);

    for (size_t i = 0; i < count; i++) {
        if (rank->team_size > 1
                ? !threads[i].in_team
                : !(threads[i].work_s >= BUSY_SHARE_MIN * rank->sampled_s))
            continue;
        team.size++;
        team.work_s += threads[i].work_s;
        team.least_s = fmin(team.least_s, threads[i].work_s);
        team.most_s = fmax(team.most_s, threads[i].work_s);
        if (!(threads[i].cpu_s > 0))
            continue;
        if (sampled++ == 0)
            team.cpu = threads[i].cpu;
        together += threads[i].cpu == team.cpu;
    }
    if (sampled < 2 || together < sampled)
        team.cpu = JM_NONE;
    free(threads);
    return team;
}

static double idle_s(const struct report_rank *rank)
{
    return (1 - rank->thread_efficiency) * rank->team_size * rank->compute_s;
}

static void add_imbalance(struct rule_context *context,
                          const struct report_rank *worst, double core_s,
                          size_t rank_count)
{
    struct team team = read_team(context, worst);
    struct finding *finding;

    if (!(team.most_s >= WORK_MIN_S))
        return;
    finding = context_add(context, worst, core_s);
    finding_append(finding->message, "the %d threads of ", worst->team_size);
    finding_append_rank(finding->message, context, worst);
    finding_append(finding->message, " worked only %s of their time",
                   PERCENT(worst->thread_efficiency));
    finding_append(finding->evidence,
                   "the busiest worked %s, and the least busy %s",
                   SECONDS(team.most_s), SECONDS(team.least_s));
    if (rank_count > 1)
        finding_append(finding->evidence, "; %zu ranks had such idle threads",
                       rank_count);
    finding_append(finding->action,
                   "look for serial code and uneven loops (try "
                   "schedule(dynamic)), or use fewer threads");
}

static void apply_thread_imbalance(struct rule_context *context)
{
    const struct report_rank *worst = NULL;
    double core_s = 0, all_s = 0;
    size_t count = 0;

    for (size_t i = 0; i < context->rank_count; i++) {
        const struct report_rank *rank = &context->source->ranks[i];

        if (rank->compute_s > 0)
            all_s += rank->compute_s * fmax(rank->team_size, 1);
        if (!(rank->thread_efficiency < EFFICIENCY_MIN && idle_s(rank) > 0))
            continue;
        count++;
        core_s += idle_s(rank);
        if (!worst || idle_s(rank) > idle_s(worst))
            worst = rank;
    }
    if (worst && core_s >= LOSS_SHARE_MIN * all_s
        && !context_found(context, &rule_threads_on_one_cpu, worst->step,
                          JM_NONE))
        add_imbalance(context, worst, core_s, count);
}

const struct rule rule_thread_imbalance = {
    .name = "thread_imbalance",
    .apply = apply_thread_imbalance,
};

/* Only the busiest rank is read, as a job binds all its ranks in the same way.
 */
static void apply_threads_on_one_cpu(struct rule_context *context)
{
    const struct report_rank *busiest = NULL;
    struct finding *finding;
    struct team team;

    for (size_t i = 0; i < context->rank_count; i++) {
        const struct report_rank *rank = &context->source->ranks[i];

        if (rank->sampled_s > (busiest ? busiest->sampled_s : 0))
            busiest = rank;
    }
    if (!busiest)
        return;
    team = read_team(context, busiest);
    if (team.cpu == JM_NONE || !(team.work_s - team.most_s >= WORK_MIN_S))
        return;
    /* OpenMP threads that lack CPUs do not spin, so they may never be seen in
     * the runtime. But threads that merely ran one after another did not wait.
     */
    if (busiest->team_size < 2
        && !(busiest->cpu_wait_s >= (team.work_s - team.most_s) / 2))
        return;
    finding = context_add(context, busiest, NAN);
    finding_append(finding->message, "the %d threads of ", team.size);
    finding_append_rank(finding->message, context, busiest);
    finding_append(finding->message, " took turns on one CPU");
    finding_append(finding->evidence, "all of their %s of work was on CPU %d",
                   SECONDS(team.work_s), team.cpu);
    finding_append(finding->action,
                   "give srun --cpus-per-task=%d or mpirun --bind-to none, and "
                   "check OMP_PLACES",
                   team.size);
}

const struct rule rule_threads_on_one_cpu = {
    .name = "threads_on_one_cpu",
    .apply = apply_threads_on_one_cpu,
};
