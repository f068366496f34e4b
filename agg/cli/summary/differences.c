#include "agg/cli/summary/differences.h"

#include <string.h>

#include "agg/analysis/growth.h"
#include "agg/analysis/highlights.h"
#include "agg/view/value.h"

#define GROWTHS_MAX 6
#define FACT_BYTES 512
#define FACT_LINES_MAX 4
#define BINDINGS_MAX 4
/* Clock rates that differ by less than this share are the same. */
#define CLOCK_MIN_CHANGE 0.03

static void write_growth(struct text_layout *layout,
                         const struct growth *growth, const char *label)
{
    static const char *const places[] = {
        [GROWTH_FUNCTION] = "in ",
        [GROWTH_CALL] = "in ",
        [GROWTH_PHASE] = "in phase ",
        [GROWTH_CPU_WAIT] = "waiting for a CPU",
    };

    text_layout_add(
        layout, "+%s a rank %s%s",
        JM_FORMAT(JM_KIND_SECONDS, growth->time_s[1] - growth->time_s[0]),
        places[growth->kind],
        text_layout_name(layout, growth->name, TEXT_LAYOUT_NAME_WIDTH_MAX)
            .text);
    text_layout_add_if_room(layout, " (%s -> %s)",
                            JM_FORMAT(JM_KIND_SECONDS, growth->time_s[0]),
                            JM_FORMAT(JM_KIND_SECONDS, growth->time_s[1]));
    text_layout_end_line(layout, label);
}

enum fact {
    FACT_NODES,
    FACT_PROCESSOR,
    FACT_RANKS,
    FACT_BINDING,
    FACT_COMMAND,
    FACT_PROGRAM,
    FACT_MPI,
    FACT_NEIGHBOURS,
    FACT_COUNT,
};

static const char *const fact_names[FACT_COUNT] = {
    "nodes",   "processor",       "ranks",       "binding",
    "command", "program's build", "MPI library", "other jobs"};

/* Each text is empty if that is not known of the run. */
struct facts {
    char texts[FACT_COUNT][FACT_BYTES];
    double clock_hz;
};

/* The CPUs of the step's first ranks. */
static void describe_binding(const struct jm_source *run, int32_t step,
                             char *text)
{
    size_t count = 0;

    for (size_t i = 0; i < report_count(run->report, REPORT_RANKS); i++) {
        const struct report_rank *rank = &run->ranks[i];
        size_t used = strlen(text);

        if (rank->step != step || rank->binding_row == JM_NONE)
            continue;
        if (count++ == BINDINGS_MAX) {
            snprintf(text + used, FACT_BYTES - used, " ...");
            return;
        }
        snprintf(text + used, FACT_BYTES - used, "%s[%.40s]", used ? " " : "",
                 run->bindings[rank->binding_row].cpu_list);
    }
}

static double mean_clock_hz(const struct jm_source *run)
{
    double cycles = 0, cpu_s = 0;

    for (size_t i = 0; i < report_count(run->report, REPORT_RANKS); i++) {
        const struct report_rank *rank = &run->ranks[i];

        if (isfinite(rank->clock_hz * rank->cpu_s)) {
            cycles += rank->clock_hz * rank->cpu_s;
            cpu_s += rank->cpu_s;
        }
    }
    return cycles / cpu_s;
}

static void describe(const struct jm_source *run, struct facts *facts)
{
    const struct report_step *step = highlight_busiest_step(run);
    int32_t shared = run->job->shared_node_count;

#define SET(fact, ...) snprintf(facts->texts[fact], FACT_BYTES, __VA_ARGS__)
    SET(FACT_NODES, "%s", run->job->node_list);
    if (report_count(run->report, REPORT_NODES) > 0)
        SET(FACT_PROCESSOR, "%s", run->nodes->cpu_model);
    SET(FACT_RANKS, "%d", highlight_rank_count(run));
    if (shared > 0)
        SET(FACT_NEIGHBOURS, "on %d node%s", shared, JM_PLURAL(shared));
    else if (shared == 0)
        SET(FACT_NEIGHBOURS, "none");
    if (step) {
        describe_binding(run, step->step, facts->texts[FACT_BINDING]);
        /* A batch script's path has the job's id. */
        SET(FACT_COMMAND, "%s", step->step < 0 ? "" : step->command);
        SET(FACT_PROGRAM, "%s", step->program_build);
        SET(FACT_MPI, "%s", step->mpi_library);
    }
#undef SET
    facts->clock_hz = mean_clock_hz(run);
}

static void write_facts(struct text_layout *layout,
                        const struct jm_source runs[2])
{
    struct facts a = {0}, b = {0};
    const char *label = "Differs";

    describe(&runs[0], &a);
    describe(&runs[1], &b);
    for (size_t i = 0; i < FACT_COUNT; i++) {
        if (!*a.texts[i] || !*b.texts[i] || strcmp(a.texts[i], b.texts[i]) == 0)
            continue;
        text_layout_add(layout, "%s: %s -> %s", fact_names[i], a.texts[i],
                        b.texts[i]);
        text_layout_end_paragraph(layout, label, FACT_LINES_MAX);
        label = "";
    }
    if (fabs(b.clock_hz / a.clock_hz - 1) > CLOCK_MIN_CHANGE)
        text_layout_add(layout, "clock rate: %s -> %s",
                        JM_FORMAT(JM_KIND_HERTZ, a.clock_hz),
                        JM_FORMAT(JM_KIND_HERTZ, b.clock_hz));
    else if (*label)
        text_layout_add(layout, "nothing that was recorded");
    text_layout_end_line(layout, label);
}

int jm_differences_write(struct text_layout *layout,
                         const struct jm_source runs[2], struct jm_error *error)
{
    struct array growths = {0};
    int result = growth_find(runs, &growths, error);

    for (size_t i = 0; i < growths.count && i < GROWTHS_MAX; i++)
        write_growth(layout, (const struct growth *)growths.items + i,
                     i ? "" : "Grew");
    array_release(&growths);
    write_facts(layout, runs);
    return result;
}
