#include "spank/collector/tasks/task.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/sockets.h"
#include "jm/segment.h"

#define POINTS_MAX 128
#define SCHEDULING_SPAN_MIN_S 1.0
/* Less than the code of any dynamic loader. */
#define LOADER_BYTES_MIN 65536

enum point_value {
    POINT_TIME,
    POINT_CPU,
    POINT_RSS,
    POINT_FILLS,
    POINT_MBM,
    POINT_MPI,
    POINT_WIDTH
};

struct task *task_create(struct jm_task row, int process_fd,
                         const struct events *events, struct notes *notes)
{
    struct task *task = calloc(1, sizeof(*task));
    struct counter_target target = {
        .pid = row.pid,
        .cpu = -1,
        .from_exec = !(row.flags & JM_TASK_DESCENDANT),
    };

    if (!task || series_init(&task->series, POINT_WIDTH, POINTS_MAX) < 0) {
        free(task);
        close(process_fd);
        return NULL;
    }
    row.wait_status = row.package = JM_NONE;
    row.start_time_s = row.end_time_s = clock_now_s();
    row.cpu_s = row.peak_rss_bytes = NAN;
    task->row = row;
    for (size_t i = 0; i < JM_RANK_METRIC_COUNT; i++)
        task->metrics[i] = NAN;
    task->process_fd = process_fd;
    task->oom = oom_count_open(process_fd);
    task->segment_fd = task->exit.fd = -1;
    counters_open(&task->counters, events, target, notes);
    if (row.flags & JM_TASK_DESCENDANT)
        counters_add_threads(&task->counters, process_fd);
    return task;
}

void task_destroy(struct task *task)
{
    if (task->exit.fd >= 0) {
        loop_remove(&task->exit);
        close(task->exit.fd);
    }
    if (task->segment_fd >= 0)
        close(task->segment_fd);
    close(task->process_fd);
    oom_count_close(&task->oom);
    counters_close(&task->counters);
    resctrl_close(&task->group);
    profile_destroy(task->profile);
    series_release(&task->series);
    free(task);
}

static void set_binding(struct task *task, const char *text,
                        const struct machine *machine,
                        struct cpu_list *used_cpus)
{
    struct cpu_list cpus = {0};
    int cpu;

    snprintf(task->cpu_list, sizeof(task->cpu_list), "%s", text);
    cpu_list_add(used_cpus, text);
    cpu_list_add(&cpus, text);
    cpu = cpu_list_next(&cpus, -1);
    task->row.package = machine_package_of(machine, cpu);
    while (task->row.package != JM_NONE
           && (cpu = cpu_list_next(&cpus, cpu)) >= 0)
        if (machine_package_of(machine, cpu) != task->row.package)
            task->row.package = JM_NONE;
}

static void read_counters(struct task *task)
{
    counters_read(&task->counters);
    resctrl_read(&task->group, clock_now_s());
    task->row.cpu_s = fmax(
        task->row.cpu_s, counters_value(&task->counters, JM_COUNTER_CPU_TIME));
}

static void add_point(struct task *task, double rss_bytes)
{
    double *point;

    task->row.end_time_s = clock_now_s();
    point = series_add(&task->series,
                       task->row.end_time_s - task->row.start_time_s, 0);
    point[POINT_CPU] = task->row.cpu_s;
    point[POINT_RSS] = rss_bytes;
    point[POINT_FILLS] =
        counters_value(&task->counters, JM_COUNTER_DRAM_FILL_BYTES);
    point[POINT_MBM] = resctrl_bytes(&task->group);
    point[POINT_MPI] =
        task->segment_fd < 0 ? NAN : segment_mpi_s(task->segment_fd);
}

static void read_scheduling(struct task *task)
{
    struct task_scheduling now = {.time_s = clock_now_s()};

    if (process_read_scheduling(task->process_fd, &now.on_cpu_s,
                                &now.cpu_wait_s)
        < 0)
        return;
    if (task->first_scheduling.time_s == 0)
        task->first_scheduling = now;
    task->last_scheduling = now;
}

/* Whether its counters still follow it. Once the kernel has taken them away,
 * they stand still while /proc shows more and more CPU time.
 */
static bool is_counted(struct task *task, double earlier_cpu_s)
{
    if (task->row.cpu_s == earlier_cpu_s
        && !(task->row.flags & JM_TASK_DESCENDANT)) {
        double cpu_s = process_own_cpu_s(task->process_fd);

        /* The task may have woken since they were read. */
        read_counters(task);
        counters_check_cpu_time(&task->counters, cpu_s);
    }
    return !isnan(counters_value(&task->counters, JM_COUNTER_CPU_TIME));
}

void task_sample(struct task *task, const struct machine *machine,
                 struct cpu_list *used_cpus)
{
    bool has_counters = counters_have(&task->counters, 0);
    double earlier_cpu_s = task->row.cpu_s;
    struct process_status status;
    double cpu_s = NAN;

    read_counters(task);
    /* Until its exec, a task's memory and binding are its launcher's. */
    if (has_counters && isnan(task->row.cpu_s)
        && !(task->row.flags & JM_TASK_DESCENDANT))
        return;
    has_counters = has_counters && is_counted(task, earlier_cpu_s);
    if (process_read_tree(task->process_fd, &status,
                          has_counters ? NULL : &cpu_s)
        < 0)
        return;
    task->row.cpu_s = fmax(task->row.cpu_s, cpu_s);
    task->row.peak_rss_bytes =
        fmax(task->row.peak_rss_bytes, status.peak_rss_bytes);
    /* A task's counters begin at zero, so they too end at their highest. */
    for (size_t i = 0; i < JM_RANK_METRIC_COUNT; i++)
        if (jm_metric_allows(&jm_rank_metrics[i], status.metrics[i]))
            task->metrics[i] = fmax(task->metrics[i], status.metrics[i]);
    if (strcmp(status.cpu_list, task->cpu_list) != 0)
        set_binding(task, status.cpu_list, machine, used_cpus);
    task->library_bytes = status.library_bytes;
    task->is_static = status.library_bytes < LOADER_BYTES_MIN
                      && status.rss_bytes > LOADER_BYTES_MIN;
    read_scheduling(task);
    add_point(task, status.rss_bytes);
}

void task_note_unseen_mpi(struct task *task, struct notes *notes)
{
    if (task->segment_fd < 0 && task->library_bytes > 0)
        unseen_mpi_search(&task->unseen_mpi, task->process_fd,
                          task->library_bytes, notes);
}

struct shared_term {
    const struct event *event;
    const struct event_term *term;
};

/* A rank gets whole events, only its own, and as many of the first as fit. */
static size_t find_shared(const struct task *task,
                          struct shared_term shared[JM_HANDSHAKE_COUNTERS_MAX])
{
    const struct events *events = task->counters.events;
    size_t count = 0;

    for (size_t i = 0; i < events->count; i++) {
        const struct event *event = &events->list[i];

        if (event->reach != EVENT_OWN || !counters_have(&task->counters, i)
            || count + event->term_count > JM_HANDSHAKE_COUNTERS_MAX)
            continue;
        for (size_t j = 0; j < event->term_count; j++)
            shared[count++] = (struct shared_term){event, &event->terms[j]};
    }
    return count;
}

int task_handshake(struct task *task, int socket_fd)
{
    struct shared_term shared[JM_HANDSHAKE_COUNTERS_MAX];
    struct jm_handshake handshake = {
        .segment_version = JM_SEGMENT_VERSION,
        .counter_count = (uint32_t)find_shared(task, shared),
    };
    int fds[1 + JM_HANDSHAKE_COUNTERS_MAX] = {segment_create()};

    if (fds[0] < 0)
        return -1;
    profile_set_segment(task->profile, fds[0]);
    if (task->segment_fd >= 0)
        close(task->segment_fd);
    task->segment_fd = fds[0];
    task->first_scheduling.time_s = 0;
    for (size_t i = 0; i < handshake.counter_count; i++)
        fds[1 + i] = counters_find(&task->counters, &shared[i].term->code)->fd;
    return sockets_send(socket_fd, &handshake, sizeof(handshake), fds,
                        1 + handshake.counter_count);
}

static void add_to_metric(struct task *task, size_t metric, double amount)
{
    task->metrics[metric] = fmax(task->metrics[metric], 0) + amount;
}

void task_add_io(struct task *task, const struct jm_io_sums *sums)
{
    add_to_metric(task, JM_RANK_METRIC_READ_BYTES, (double)sums->read_bytes);
    add_to_metric(task, JM_RANK_METRIC_WRITE_BYTES, (double)sums->write_bytes);
    add_to_metric(task, JM_RANK_METRIC_IO, (double)sums->time_ns * 1e-9);
    add_to_metric(task, JM_RANK_METRIC_WRITE_COUNT, (double)sums->write_count);
    add_to_metric(task, JM_RANK_METRIC_OPEN_COUNT, (double)sums->open_count);
}

void task_end(struct task *task, const struct jm_request *ended)
{
    read_counters(task);
    profile_update(task->profile);
    counters_check_cpu_time(&task->counters, ended->cpu_s);
    task->row.flags |= JM_TASK_ENDED;
    task->row.wait_status = ended->wait_status;
    if (oom_killed(&task->oom, ended->wait_status))
        task->row.flags |= JM_TASK_OUT_OF_MEMORY;
    task->row.cpu_s = fmax(task->row.cpu_s, ended->cpu_s);
    task->row.peak_rss_bytes =
        fmax(task->row.peak_rss_bytes, ended->peak_rss_bytes);
    add_point(task, NAN);
}

void task_explain(const struct task *task, struct notes *notes)
{
    counters_explain(&task->counters, notes);
    resctrl_explain(&task->group, notes);
}

static void add_counters(const struct task *task, struct records *records)
{
    struct jm_counter rows[EVENTS_MAX + 1];
    size_t count = counters_rows(&task->counters, rows);
    double mbm_bytes = resctrl_bytes(&task->group);

    if (!isnan(mbm_bytes))
        rows[count++] = (struct jm_counter){.name = JM_COUNTER_MBM_BYTES,
                                            .unit = "B",
                                            .cpu = JM_NONE,
                                            .value = mbm_bytes,
                                            .coverage = 1};
    records_add(records, JM_RECORD_COUNTERS, rows, sizeof(rows[0]), count);
}

static void add_metrics(const struct task *task, struct records *records)
{
    struct jm_metric_value rows[JM_RANK_METRIC_COUNT] = {0};
    size_t count = 0;

    for (size_t i = 0; i < JM_RANK_METRIC_COUNT; i++) {
        if (isnan(task->metrics[i]))
            continue;
        snprintf(rows[count].name, sizeof(rows[count].name), "%s",
                 jm_rank_metrics[i].name);
        rows[count++].value = task->metrics[i];
    }
    records_add(records, JM_RECORD_TASK_METRICS, rows, sizeof(rows[0]), count);
}

/* A rank asks for its segment as its first MPI call begins. So it had spent
 * no time in MPI at the points before the first that has a reading.
 */
static void zero_before_first_call(float *mpi_s, size_t count)
{
    size_t first = 0;

    while (first < count && isnan(mpi_s[first]))
        first++;
    for (size_t i = 0; first < count && i < first; i++)
        mpi_s[i] = 0;
}

static void add_points(const struct task *task, struct records *records)
{
    struct jm_task_point points[POINTS_MAX];
    float mpi_s[POINTS_MAX];
    bool has_mbm = !isnan(resctrl_bytes(&task->group));

    for (size_t i = 0; i < task->series.count; i++) {
        const double *point = series_point(&task->series, i);

        points[i] = (struct jm_task_point){
            .elapsed_s = (float)point[POINT_TIME],
            .cpu_s = (float)point[POINT_CPU],
            .rss_bytes = (float)point[POINT_RSS],
            .memory_bytes = (float)point[has_mbm ? POINT_MBM : POINT_FILLS],
        };
        mpi_s[i] = (float)point[POINT_MPI];
    }
    records_add(records, JM_RECORD_TASK_POINTS, points, sizeof(points[0]),
                task->series.count);
    zero_before_first_call(mpi_s, task->series.count);
    if (task->segment_fd >= 0)
        records_add(records, JM_RECORD_TASK_MPI_POINTS, mpi_s, sizeof(mpi_s[0]),
                    task->series.count);
}

/* The readings must span most of the task's life to stand for it. */
static void add_scheduling(const struct task *task, struct records *records)
{
    const struct task_scheduling *first = &task->first_scheduling;
    const struct task_scheduling *last = &task->last_scheduling;
    double span_s = last->time_s - first->time_s;

    if (first->time_s == 0 || span_s < SCHEDULING_SPAN_MIN_S
        || span_s < (task->row.end_time_s - first->time_s) / 2)
        return;
    records_add_attribute(records, JM_KEY_ON_CPU_PPM, "%.0f",
                          1e6 * (last->on_cpu_s - first->on_cpu_s) / span_s);
    records_add_attribute(records, JM_KEY_CPU_WAIT_PPM, "%.0f",
                          1e6 * (last->cpu_wait_s - first->cpu_wait_s)
                              / span_s);
}

static void add_segment(const struct task *task,
                        struct segment_phase_rows *phases,
                        struct records *records)
{
    struct shared_term shared[JM_HANDSHAKE_COUNTERS_MAX];
    struct segment_owner owner = {
        .start_time_s = task->row.start_time_s,
        .end_time_s = task->row.end_time_s,
        .counter_count = find_shared(task, shared),
        .locate = task->profile ? profile_locate_line : NULL,
        .context = task->profile,
        .phase_rows = phases,
        .polling_s = task->polling_s,
    };

    for (size_t i = 0; i < owner.counter_count; i++)
        owner.counters[i] = (struct segment_counter){
            shared[i].event->name,
            counters_phase_weight(&task->counters, shared[i].event,
                                  shared[i].term)};
    segment_add_records(task->segment_fd, &owner, records);
}

void task_add_records(const struct task *task, struct records *records)
{
    struct segment_phase_rows phases;

    records_add(records, JM_RECORD_TASK, &task->row, sizeof(task->row), 1);
    records_add_attribute(records, JM_KEY_CPU_LIST, "%s", task->cpu_list);
    add_scheduling(task, records);
    add_counters(task, records);
    add_metrics(task, records);
    add_points(task, records);
    phases.count = 0;
    phases.open = JM_NONE;
    if (task->segment_fd >= 0)
        add_segment(task, &phases, records);
    profile_add_records(task->profile, &phases, records);
}
