#include "agg/analysis/bandwidth.h"

#include <math.h>

/* More fills than this for each byte that a socket read means that its ranks
 * use the memory of another.
 */
#define REMOTE_FILLS_PER_BYTE 1.1
/* A line is read before it is written back, so a program's traffic is at most
 * twice its fills. The rest allows for errors.
 */
#define TRAFFIC_PER_FILL_MAX 2.1
/* This lies between the values for STREAM's triad and copy kernels. */
#define TYPICAL_TRAFFIC_PER_FILL 1.4

/* The sockets whose traffic is shared out together, and their tasks. */
struct pool {
    struct charge_meter *meters;
    size_t meter_count;
    struct bandwidth_task *tasks;
    size_t task_count;
    int32_t package; /* JM_NONE for the whole node */
};

/* The running sum of a pool's fills, which each task makes at an even rate. */
struct fill_point {
    double time_s;
    double bytes;
    double bytes_per_s; /* from here on */
};

struct traffic {
    double bytes;
    double read_bytes; /* NaN if the meters cannot tell */
};

bool bandwidth_is_socket_meter(const struct report_meter *meter)
{
    return meter->channel == JM_NONE
           && (meter->kind == JM_METER_READ_BYTES
               || meter->kind == JM_METER_WRITE_BYTES
               || meter->kind == JM_METER_BYTES);
}

static bool has_meter(const struct pool *pool, const struct charge_meter *meter)
{
    return bandwidth_is_socket_meter(&meter->row)
           && (pool->package == JM_NONE || pool->package == meter->row.index);
}

static bool has_task(const struct pool *pool, const struct bandwidth_task *task)
{
    return pool->package == JM_NONE || pool->package == task->package;
}

/* How many of the points, each of which begins with its time, are no later. */
static size_t count_until(const struct array *points, size_t point_size,
                          double time_s)
{
    size_t low = 0, high = points->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const void *point = (const char *)points->items + middle * point_size;

        if (*(const double *)point <= time_s)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int compare_fill_points(const void *left, const void *right)
{
    const struct fill_point *a = left, *b = right;

    return ARRAY_ORDER(a->time_s, b->time_s);
}

static int trace_fills(const struct pool *pool, struct array *curve)
{
    struct fill_point *points;

    for (size_t i = 0; i < pool->task_count; i++) {
        const struct bandwidth_task *task = &pool->tasks[i];
        double rate =
            task->fill_bytes / (task->end_time_s - task->start_time_s);
        struct fill_point changes[] = {{task->start_time_s, 0, rate},
                                       {task->end_time_s, 0, -rate}};

        if (has_task(pool, task) && isfinite(rate) && rate > 0
            && !array_append(curve, changes, sizeof(changes[0]), 2))
            return -1;
    }
    array_sort(curve, sizeof(*points), compare_fill_points);
    points = curve->items;
    for (size_t i = 1; i < curve->count; i++) {
        const struct fill_point *last = &points[i - 1];

        points[i].bytes =
            last->bytes + last->bytes_per_s * (points[i].time_s - last->time_s);
        points[i].bytes_per_s += last->bytes_per_s;
    }
    return 0;
}

static double fills_until(const struct array *curve, double time_s)
{
    size_t count = count_until(curve, sizeof(struct fill_point), time_s);
    const struct fill_point *point;

    if (count == 0)
        return 0;
    point = (const struct fill_point *)curve->items + count - 1;
    return point->bytes + point->bytes_per_s * (time_s - point->time_s);
}

/* What a meter counted between its samples around a time, which is widened to
 * them. Lost readings are made up for. NaN if there were none.
 */
static double count_around(const struct charge_meter *meter, double *from_s,
                           double *to_s)
{
    const struct charge_point *points = meter->points.items, *first, *last;
    size_t before = count_until(&meter->points, sizeof(*points), *from_s);
    size_t within = count_until(&meter->points, sizeof(*points), *to_s);
    double measured_s;

    if (meter->points.count < 2 || isnan(meter->row.total))
        return NAN;
    first = &points[before ? before - 1 : 0];
    last = &points[within - (within == meter->points.count)];
    if (last > first + 1 && last[-1].time_s == *to_s)
        last--;
    measured_s = last->measured_s - first->measured_s;
    *from_s = first->time_s;
    *to_s = last->time_s;
    return measured_s > 0 ? (last->total - first->total)
                                * fmax(1, (*to_s - *from_s) / measured_s)
                          : NAN;
}

/* A node's meters are sampled together, so all widen the time alike. */
static struct traffic traffic_around(const struct pool *pool, double *from_s,
                                     double *to_s)
{
    const double start_s = *from_s, end_s = *to_s;
    struct traffic traffic = {0};
    size_t count = 0;

    for (size_t i = 0; i < pool->meter_count; i++) {
        const struct charge_meter *meter = &pool->meters[i];
        double bytes;

        if (!has_meter(pool, meter))
            continue;
        *from_s = start_s;
        *to_s = end_s;
        bytes = count_around(meter, from_s, to_s);
        traffic.bytes += bytes;
        if (meter->row.kind != JM_METER_WRITE_BYTES)
            traffic.read_bytes +=
                meter->row.kind == JM_METER_BYTES ? NAN : bytes;
        count++;
    }
    return count ? traffic : (struct traffic){NAN, NAN};
}

/* Reads that the job's fills do not explain are not the job's, and neither are
 * the writes that go with them.
 */
static double traffic_per_fill(struct traffic traffic, double fill_bytes)
{
    if (!(traffic.bytes > 0))
        return NAN;
    if (traffic.read_bytes > 0)
        return traffic.bytes / fmax(traffic.read_bytes, fill_bytes);
    return traffic.bytes <= TRAFFIC_PER_FILL_MAX * fill_bytes
               ? traffic.bytes / fill_bytes
               : TYPICAL_TRAFFIC_PER_FILL;
}

static void share_to_task(const struct pool *pool, const struct array *fills,
                          struct bandwidth_task *task)
{
    double from_s = task->step_start_time_s, to_s = task->step_end_time_s;
    struct traffic traffic = traffic_around(pool, &from_s, &to_s);
    double factor = traffic_per_fill(traffic, fills_until(fills, to_s)
                                                  - fills_until(fills, from_s));

    if (task->method == REPORT_BANDWIDTH_CORE_EVENTS && isfinite(factor)) {
        task->method = REPORT_BANDWIDTH_SOCKET_SHARE;
        task->bytes = factor * task->fill_bytes;
    }
}

/* The tasks have the same part of a pool's reads and writes, and at most all.
 */
static void charge_meters(const struct pool *pool)
{
    double total = 0, job_bytes = 0;

    for (size_t i = 0; i < pool->meter_count; i++)
        if (has_meter(pool, &pool->meters[i]))
            total += pool->meters[i].row.total;
    for (size_t i = 0; i < pool->task_count; i++)
        if (has_task(pool, &pool->tasks[i]))
            job_bytes += pool->tasks[i].bytes;
    for (size_t i = 0; i < pool->meter_count; i++) {
        struct report_meter *row = &pool->meters[i].row;

        if (has_meter(pool, &pool->meters[i]))
            row->job_bytes = job_bytes >= total
                                 ? row->total
                                 : row->total * job_bytes / total;
    }
}

static int share_pool(const struct pool *pool)
{
    struct array fills = {0};
    int result = trace_fills(pool, &fills);

    for (size_t i = 0; result == 0 && i < pool->task_count; i++)
        if (has_task(pool, &pool->tasks[i]))
            share_to_task(pool, &fills, &pool->tasks[i]);
    charge_meters(pool);
    array_release(&fills);
    return result;
}

static bool leads_socket(const struct charge_meter *meter)
{
    return bandwidth_is_socket_meter(&meter->row)
           && meter->row.kind != JM_METER_WRITE_BYTES;
}

/* Whether each task's traffic stayed in the memory of one known socket. */
static bool stays_local(const struct pool *node)
{
    for (size_t i = 0; i < node->task_count; i++)
        if (node->tasks[i].package == JM_NONE && node->tasks[i].bytes > 0)
            return false;
    for (size_t i = 0; i < node->meter_count; i++) {
        const struct report_meter *row = &node->meters[i].row;
        double fill_bytes = 0;

        if (!leads_socket(&node->meters[i]))
            continue;
        for (size_t j = 0; j < node->task_count; j++)
            if (node->tasks[j].package == row->index)
                fill_bytes += fmax(node->tasks[j].fill_bytes, 0);
        if (row->total > 0 && fill_bytes > REMOTE_FILLS_PER_BYTE * row->total)
            return false;
    }
    return true;
}

static void take_own_count(struct bandwidth_task *task)
{
    task->bytes = isnan(task->mbm_bytes) ? task->fill_bytes : task->mbm_bytes;
    task->method = !isnan(task->mbm_bytes) ? REPORT_BANDWIDTH_MBM
                   : isnan(task->bytes)    ? REPORT_BANDWIDTH_NONE
                                           : REPORT_BANDWIDTH_CORE_EVENTS;
    task->quality = !isnan(task->mbm_bytes) ? JM_QUALITY_MEASURED
                    : isnan(task->bytes)    ? JM_QUALITY_MISSING
                                            : JM_QUALITY_ESTIMATED;
}

int bandwidth_share(struct charge_meter *meters, size_t meter_count,
                    struct bandwidth_task *tasks, size_t task_count)
{
    struct pool pool = {meters, meter_count, tasks, task_count, JM_NONE};
    bool all_known = task_count > 0;
    int result = 0;

    for (size_t i = 0; i < task_count; i++) {
        take_own_count(&tasks[i]);
        all_known &= !isnan(tasks[i].bytes);
    }
    if (stays_local(&pool)) {
        for (size_t i = 0; i < meter_count; i++) {
            pool.package = meters[i].row.index;
            if (leads_socket(&meters[i]) && share_pool(&pool) < 0)
                result = -1;
        }
    } else {
        result = share_pool(&pool);
    }
    for (size_t i = 0; !all_known && i < meter_count; i++)
        meters[i].row.job_bytes = NAN;
    return result;
}

double bandwidth_of_fills(const struct bandwidth_task *task, double fill_bytes)
{
    if (task->fill_bytes == 0 && task->bytes == 0)
        return 0;
    return task->fill_bytes > 0 && fill_bytes >= 0
               ? task->bytes * fmin(fill_bytes / task->fill_bytes, 1)
               : NAN;
}
