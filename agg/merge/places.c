#include "agg/merge/places.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define FRAMES_MAX 256
#define KEY_BYTES 80

static const struct report_place nowhere = {"", "", "", JM_NONE};

static bool take_place(struct job_tables *job, struct part_record *record,
                       struct report_place *place)
{
    const char *object = part_take_text(record);
    const char *function = object ? part_take_text(record) : NULL;
    const char *file = function ? part_take_text(record) : NULL;
    const char *line = file ? part_take_text(record) : NULL;
    int64_t number = line ? part_decimal(line) : JM_NONE;

    if (line)
        *place = (struct report_place){
            job_text(job, function), job_text(job, object), job_text(job, file),
            number > 0 && number <= INT32_MAX ? (int32_t)number : JM_NONE};
    return line != NULL;
}

/* A location that was still waiting for its name may be there twice. */
void places_take_locations(struct node *node, struct part_record *record)
{
    struct report_place place;
    const char *id, *is_new;

    while ((id = part_take_text(record))
           && take_place(node->job, record, &place)) {
        struct report_place *known =
            job_get(node->job, &node->locations, 0, id, &is_new);

        if (known && (is_new || *place.function || *place.file))
            *known = place;
    }
}

struct report_place places_find(struct node *node, uint64_t location)
{
    struct report_place *place;
    const char *is_new;
    char id[24];

    if (location == JM_LOCATION_KERNEL)
        return (struct report_place){"", JM_OBJECT_KERNEL, "", JM_NONE};
    snprintf(id, sizeof(id), "%" PRIx64, location);
    place = job_get(node->job, &node->locations, 0, id, &is_new);
    if (place && is_new)
        *place = nowhere;
    return place ? *place : nowhere;
}

static struct node_stack *find_stack(struct node *node, int32_t step,
                                     int32_t pid)
{
    const char *is_new;
    char key[16];

    snprintf(key, sizeof(key), "%d", pid);
    return job_get(node->job, &node->stacks, step, key, &is_new);
}

void places_take_stack(struct node *node, const struct jm_stack *stack)
{
    struct node_stack *known = find_stack(node, stack->step, stack->pid);

    node->open_stack = NULL;
    if (!known || !(stack->time_s >= known->row.time_s))
        return;
    known->row = *stack;
    known->frames.count = 0;
    node->open_stack = known;
}

void places_take_frames(struct node *node, struct part_record *record)
{
    struct node_stack *stack = node->open_stack;
    struct report_place place;

    while (stack && stack->frames.count < FRAMES_MAX
           && take_place(node->job, record, &place))
        job_append(node->job, &stack->frames, &place, sizeof(place), 1);
}

/* Equal texts of the job have one address, so the addresses make a key. */
static size_t write_key(char *key, size_t size,
                        const struct report_place *place)
{
    return (size_t)snprintf(
        key, size, "%p %p %p %d;", (const void *)place->function,
        (const void *)place->object, (const void *)place->file, place->line);
}

/* Ranks with equal frames share one stack of the report. */
static int32_t write_stack(struct job_tables *job, const struct array *frames)
{
    const struct report_place *places = frames->items;
    char key[FRAMES_MAX * KEY_BYTES];
    const char *is_new;
    size_t length = 0;
    int32_t number;
    void *row;

    for (size_t i = 0; i < frames->count; i++)
        length += write_key(key + length, KEY_BYTES, &places[i]);
    row = job_get(job, &job->stacks, 0, key, &is_new);
    if (!row)
        return JM_NONE;
    number = dict_index(&job->stacks, row);
    for (size_t i = 0; is_new && i < frames->count; i++)
        writer_add(job->writer, REPORT_FRAMES,
                   &(struct report_frame){number, (int32_t)i, places[i]});
    return number;
}

static void add_to_site(struct rank *rank, struct node *node,
                        const struct jm_call_site *given)
{
    struct report_place place = places_find(node, given->location);
    double time_s = part_amount(given->time_s);
    int32_t call_row = rank_call_row(rank, given->name);
    struct report_call_site *site;
    char key[KEY_BYTES];
    const char *is_new;

    if (call_row == JM_NONE || isnan(time_s) || !*place.object)
        return;
    write_key(key, sizeof(key), &place);
    site = job_get(rank->job, &rank->job->call_sites, call_row, key, &is_new);
    if (site && is_new)
        *site = (struct report_call_site){call_row, place, 0};
    if (site)
        site->time_s += time_s;
}

void places_describe_rank(struct rank *rank, struct node *node)
{
    const struct array *sites = &rank->records[JM_RECORD_CALL_SITES];
    const struct node_stack *stack;

    for (size_t i = 0; i < sites->count; i++)
        add_to_site(rank, node, (const struct jm_call_site *)sites->items + i);
    if (node->stacks.rows.count == 0)
        return;
    stack = find_stack(node, rank->task->step, rank->task->task.pid);
    if (!stack || stack->frames.count == 0)
        return;
    rank->row.stack = write_stack(rank->job, &stack->frames);
    if (stack->row.signal > 0)
        rank->row.stack_signal = stack->row.signal;
}

void places_release(struct node *node)
{
    for (size_t i = 0; i < node->stacks.rows.count; i++)
        array_release(
            &((struct node_stack *)dict_at(&node->stacks, i))->frames);
    dict_release(&node->stacks);
    dict_release(&node->locations);
}
