#include "agg/analysis/highlights.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "agg/analysis/efficiency.h"
#include "common/array.h"
#include "common/program_name.h"

#define COMMAND_WORDS_MAX 32

int32_t highlight_rank_count(const struct jm_source *source)
{
    int32_t most = 0;

    for (size_t i = 0; i < report_count(source->report, REPORT_WORLDS); i++) {
        const struct report_world *world = &source->worlds[i];

        most = MAX(most, world->size > 0 ? world->size : world->rank_count);
    }
    if (most > 0)
        return most;
    for (size_t i = 0; i < report_count(source->report, REPORT_STEPS); i++)
        most = MAX(most, source->steps[i].rank_count);
    return most;
}

/* A report of the first release has only the command, as does a step that ended
 * before its first sample.
 */
static bool name_program(const struct report_step *step,
                         char name[NAME_MAX + 1])
{
    const char *words[COMMAND_WORDS_MAX], *found = step->program;
    char text[PATH_MAX], *rest = text;
    size_t count = 0;

    snprintf(text, sizeof(text), "%s", step->step < 0 ? "" : step->command);
    while (rest && count < COMMAND_WORDS_MAX) {
        bool is_quoted = *rest == '\'';

        rest += is_quoted;
        words[count++] = strsep(&rest, is_quoted ? "'" : " ");
        if (rest)
            rest += strspn(rest, " ");
    }
    if (!*found)
        found = program_name(words[0], words + 1, count - 1);
    snprintf(name, NAME_MAX + 1, "%s", found ? found : "");
    return *name;
}

const struct report_step *highlight_busiest_step(const struct jm_source *source)
{
    const struct report_step *busiest = NULL;
    char name[NAME_MAX + 1];

    for (size_t i = 0; i < report_count(source->report, REPORT_STEPS); i++) {
        const struct report_step *step = &source->steps[i];

        if ((!busiest || !(fmax(step->cpu_s, 0) < busiest->cpu_s))
            && name_program(step, name))
            busiest = step;
    }
    return busiest;
}

void highlight_application(const struct jm_source *source,
                           char name[NAME_MAX + 1])
{
    const struct report_step *step = highlight_busiest_step(source);
    const char *job_name = source->job->name;

    if (step)
        name_program(step, name);
    else
        snprintf(name, NAME_MAX + 1, "%s",
                 program_name(job_name, NULL, 0) ? job_name : "");
}

void highlight_title(const struct jm_source *source, char title[NAME_MAX + 1])
{
    static const char *const slurm_defaults[] = {"interactive", "sbatch",
                                                 "wrap"};
    const char *name = source->job->name;
    bool is_telling = program_name(name, NULL, 0) != NULL;

    for (size_t i = 0; i < JM_COUNT(slurm_defaults); i++)
        is_telling &= strcmp(name, slurm_defaults[i]) != 0;
    if (!is_telling)
        highlight_application(source, title);
    if (is_telling || !*title)
        snprintf(title, NAME_MAX + 1, "%s", name);
}

double highlight_memory_peak_bytes(const struct jm_source *source)
{
    double most_bytes = NAN;

    for (size_t i = 0; i < report_count(source->report, REPORT_NODES); i++)
        most_bytes = fmax(most_bytes, source->nodes[i].job_memory_peak_bytes);
    return most_bytes;
}

int64_t highlight_allocated_cpus(const struct jm_source *source)
{
    int64_t cpus = 0;

    if ((int64_t)report_count(source->report, REPORT_NODES)
        < source->job->node_count)
        return 0;
    for (size_t i = 0; i < report_count(source->report, REPORT_NODES); i++) {
        if (source->nodes[i].allocated_cpus <= 0)
            return 0;
        cpus += source->nodes[i].allocated_cpus;
    }
    return cpus;
}

const struct report_note *highlight_note(const struct jm_source *source,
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

const struct report_rank *highlight_largest_rank(const struct jm_source *source)
{
    const struct report_rank *largest = NULL;

    for (size_t i = 0; i < report_count(source->report, REPORT_RANKS); i++) {
        const struct report_rank *rank = &source->ranks[i];

        if (rank->peak_rss_bytes > (largest ? largest->peak_rss_bytes : 0))
            largest = rank;
    }
    return largest;
}

static int compare_bandwidths(const void *left, const void *right)
{
    const struct report_rank *a = *(const struct report_rank *const *)left;
    const struct report_rank *b = *(const struct report_rank *const *)right;

    return ARRAY_ORDER(a->mem_bw_bytes_per_s, b->mem_bw_bytes_per_s);
}

struct jm_spread highlight_bandwidth(const struct jm_source *source)
{
    const size_t size = sizeof(const struct report_rank *);
    size_t total = report_count(source->report, REPORT_RANKS), count = 0;
    bool has_mpi = report_count(source->report, REPORT_WORLDS) > 0;
    const struct report_rank **ranks = calloc(total + 1, size);
    struct jm_spread spread = {0};

    for (size_t i = 0; ranks && i < total; i++)
        if (isfinite(source->ranks[i].mem_bw_bytes_per_s)
            && (source->ranks[i].world_row != JM_NONE || !has_mpi))
            ranks[count++] = &source->ranks[i];
    if (count > 0) {
        qsort(ranks, count, size, compare_bandwidths);
        spread = (struct jm_spread){ranks[0], ranks[count - 1],
                                    (ranks[(count - 1) / 2]->mem_bw_bytes_per_s
                                     + ranks[count / 2]->mem_bw_bytes_per_s)
                                        / 2};
    }
    free(ranks);
    return spread;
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
    const struct report_call *call = &source->calls[row];

    return call->setup ? 0 : efficiency_call_s(call);
}

static double phase_time_s(const struct jm_source *source, size_t row)
{
    return source->phases[row].time_s;
}

size_t highlight_top_calls(const struct jm_source *source, size_t *rows,
                           size_t limit)
{
    return pick_top(source, REPORT_CALLS, call_time_s, rows, limit);
}

size_t highlight_top_phases(const struct jm_source *source, size_t *rows,
                            size_t limit)
{
    return pick_top(source, REPORT_PHASES, phase_time_s, rows, limit);
}
