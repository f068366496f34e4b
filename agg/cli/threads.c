#include "agg/cli/support/table_command.h"

static const struct jm_column columns[] = {
    {"step", JM_KIND_INTEGER},  {"rank", JM_KIND_INTEGER},
    {"node", JM_KIND_TEXT},     {"thread", JM_KIND_INTEGER},
    {"tid", JM_KIND_INTEGER},   {"cpu", JM_KIND_INTEGER},
    {"cpu_s", JM_KIND_SECONDS}, {"work_s", JM_KIND_SECONDS},
    {"mpi_s", JM_KIND_SECONDS}, {"openmp_s", JM_KIND_SECONDS},
    {"in_team", JM_KIND_FLAG},
};

static void get_row(const void *context, size_t row, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_thread *thread =
        (const struct report_thread *)rows->rows + row;
    const struct report_rank *rank = &rows->source.ranks[thread->rank_row];

    *values++ = jm_step_value(rank->step);
    *values++ = jm_natural(rank->rank);
    *values++ = jm_node_value(&rows->source, rank->node_row);
    *values++ = jm_natural(thread->thread);
    *values++ = jm_natural(thread->tid);
    *values++ = jm_natural(thread->cpu);
    *values++ = jm_number(thread->cpu_s);
    *values++ = jm_number(thread->work_s);
    *values++ = jm_number(thread->mpi_s);
    *values++ = jm_number(thread->openmp_s);
    *values = jm_number(thread->in_team);
}

static const struct jm_table_spec threads = {
    .table = {.columns = columns,
              .column_count = JM_COUNT(columns),
              .brief_format = "step,rank,thread,cpu_s,work,mpi,openmp,in_team",
              .get_row = get_row},
    .default_keys = "step,rank,thread",
    .top_keys = "-cpu_s",
    .when_empty = "the report has no samples of threads",
    .report_table = REPORT_THREADS,
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description =
            "List the threads that were sampled. Their CPU time is "
            "divided into work, MPI\n"
            "and the OpenMP runtime, in which an idle thread spins.\n",
        .example = "  joulemark threads 1234 --rank=0\n",
        .specs = {[0] = &threads},
    };

    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_threads = {
    .name = "threads",
    .purpose = "work and waiting of each thread",
    .run = run,
};
