#include <stdlib.h>

#include "agg/analysis/stacks.h"
#include "agg/cli/support/table_command.h"
#include "agg/view/text_layout.h"

struct row {
    const struct report_rank *rank;
    const struct report_frame *frame;
};

static const struct jm_column columns[] = {
    {"step", JM_KIND_INTEGER},   {"rank", JM_KIND_INTEGER},
    {"node", JM_KIND_TEXT},      {"frame", JM_KIND_INTEGER},
    {"function", JM_KIND_TEXT},  {"object", JM_KIND_TEXT},
    {"file", JM_KIND_TEXT},      {"line", JM_KIND_INTEGER},
    {"signal", JM_KIND_INTEGER},
};

static void get_row(const void *context, size_t index, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct row *row = (const struct row *)rows->rows + index;

    *values++ = jm_step_value(row->rank->step);
    *values++ = jm_natural(row->rank->rank);
    *values++ = jm_node_value(&rows->source, row->rank->node_row);
    *values++ = jm_natural(row->frame->frame);
    *values++ = jm_string(row->frame->place.function);
    *values++ = jm_string(row->frame->place.object);
    *values++ = jm_string(row->frame->place.file);
    *values++ = jm_natural(row->frame->place.line);
    *values = jm_natural(row->rank->stack_signal);
}

static void *derive(const struct jm_source *source, size_t *count,
                    struct jm_error *error)
{
    struct array rows = {0};
    bool has_room = array_append(&rows, NULL, sizeof(struct row), 0);

    for (size_t i = 0; i < report_count(source->report, REPORT_RANKS); i++) {
        struct stack stack = stack_of(source, &source->ranks[i]);

        for (size_t j = 0; j < stack.count && has_room; j++)
            has_room = array_append(
                &rows, &(struct row){&source->ranks[i], &stack.frames[j]},
                sizeof(struct row), 1);
    }
    *count = rows.count;
    if (has_room)
        return rows.items;
    array_release(&rows);
    jm_fail(error, "not enough memory to list the stacks");
    return NULL;
}

static int compare_groups(const struct report_rank *a,
                          const struct report_rank *b)
{
    if (a->step != b->step)
        return ARRAY_ORDER(a->step, b->step);
    if (a->stack_signal != b->stack_signal)
        return ARRAY_ORDER(b->stack_signal, a->stack_signal);
    return ARRAY_ORDER(a->stack, b->stack);
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order = compare_groups(a->rank, b->rank);

    return order ? order : ARRAY_ORDER(a->rank->rank, b->rank->rank);
}

static void write_heading(const struct row *rows, size_t count, FILE *out)
{
    struct jm_value step = jm_step_value(rows->rank->step);

    fprintf(out, "Step %s, rank%s ",
            step.text ? step.text : JM_FORMAT(JM_KIND_INTEGER, step.number),
            JM_PLURAL(count));
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count
               && rows[last + 1].rank->rank - 1 == rows[last].rank->rank)
            last++;
        fprintf(out, "%s%d", first ? "," : "", rows[first].rank->rank);
        if (last > first)
            fprintf(out, "-%d", rows[last].rank->rank);
    }
    if (rows->rank->stack_signal > 0)
        fprintf(out, ", at signal %d:\n", rows->rank->stack_signal);
    else
        fputs(", while MPI made no progress:\n", out);
}

static int write_frames(struct stack stack, FILE *out)
{
    struct text_layout layout = {.out = out};

    for (size_t i = 0; i < stack.count; i++) {
        char label[32];

        snprintf(label, sizeof(label), "  #%zu", i);
        text_layout_add(&layout, "%s",
                        stack_describe(&stack.frames[i].place).text);
        text_layout_end_long_line(&layout, label);
    }
    return layout.failed ? -1 : 0;
}

/* Ranks with the same stack are shown as one. */
static int write_prose(const struct jm_view *view, FILE *out)
{
    const struct jm_rows *all = view->table->source;
    struct row *rows = calloc(jm_view_row_count(view) + 1, sizeof(*rows));
    size_t count = 0;
    int result = 0;

    if (!rows)
        return -1;
    for (size_t i = 0; i < jm_view_row_count(view); i++) {
        rows[count] = ((const struct row *)all->rows)[jm_view_row_at(view, i)];
        count += rows[count].frame->frame == 0;
    }
    qsort(rows, count, sizeof(*rows), compare_rows);
    for (size_t first = 0, end = 0; first < count && result == 0; first = end) {
        while (end < count
               && compare_groups(rows[first].rank, rows[end].rank) == 0)
            end++;
        fputs(first ? "\n" : "", out);
        write_heading(&rows[first], end - first, out);
        result = write_frames(stack_of(&all->source, rows[first].rank), out);
    }
    free(rows);
    return result;
}

static const struct jm_table_spec stacks = {
    .table = {.columns = columns,
              .column_count = JM_COUNT(columns),
              .brief_format = "step,rank,frame,function,file,line",
              .get_row = get_row},
    .default_keys = "step,rank,frame",
    .when_empty = "the report has no stacks; they are taken when an MPI rank "
                  "crashes, or when MPI makes no progress",
    .derive = derive,
    .write_prose = write_prose,
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description = "Show where ranks crashed or hung. Frame 0 is the "
                       "innermost. Files and lines\n"
                       "need a program that was compiled with -g.\n",
        .example = "  joulemark stacks 1234\n",
        .specs = {[0] = &stacks},
    };

    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_stacks = {
    .name = "stacks",
    .purpose = "where ranks crashed or hung",
    .run = run,
};
