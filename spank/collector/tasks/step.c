#include "spank/collector/tasks/step.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/pidfd.h"
#include "spank/collector/tasks/cpu_counters.h"
#include "spank/collector/tasks/job_memory.h"
#include "spank/collector/tasks/program.h"

/* Any process of the job may ask for a segment, and each costs root memory. */
#define DESCENDANTS_MAX 4096

struct step {
    struct jm_step row;
    char command[JM_COMMAND_BYTES_MAX];
    enum jm_level level;
    const struct step_setting *setting;
    struct cpu_list *used_cpus;
    struct notes notes;
    struct cores cores;
    bool with_resctrl;
    struct events task_events;
    struct events cpu_events;
    struct cpu_counters cpu_counters;
    struct program program;
    struct job_memory job_memory;
    /* Where its tasks have been seen bound, and whether only that tells which
     * CPUs are the job's.
     */
    struct cpu_list bound_cpus;
    bool goes_by_bindings;
    struct profiler *profiler; /* NULL below the level on */
    struct stall stall;
    struct task_list tasks; /* the running ones */
    size_t descendant_count;
    struct records ended_tasks;
};

static const struct jm_request unknown_end = {
    .wait_status = JM_NONE, .cpu_s = NAN, .peak_rss_bytes = NAN};

static void choose_events(struct step *step, const struct jm_options *options)
{
    const struct step_setting *setting = step->setting;
    struct events *events = &step->task_events;
    struct event_namer namer;

    cores_find(&step->cores, setting->machine);
    step->task_events.cores = step->cpu_events.cores = &step->cores;
    events_add_cpu_time(events);
    if (options->level != JM_LEVEL_ON)
        return;
    if (options->scope == JM_SCOPE_CPU) {
        events = &step->cpu_events;
        events_add_cpu_time(events);
    }
    event_namer_init(&namer, &step->cores, setting->config,
                     !setting->job->without_slurm);
    events_choose(events, &namer, options->events, &step->notes);
    event_namer_release(&namer);
    cpu_counters_open(&step->cpu_counters, events, options->scope,
                      &step->notes);
    step->with_resctrl = setting->config->resctrl
                         && resctrl_probe(setting->machine, &step->notes);
    if (step->with_resctrl || !step->cores.has_pmu)
        return;
    if (strcmp(options->events, JM_EVENTS_NONE) == 0)
        notes_add(&step->notes, JM_TOPIC_BANDWIDTH, "run without events=none",
                  "the hardware counters were left to another tool");
    else if (options->scope == JM_SCOPE_CPU)
        notes_add(&step->notes, JM_TOPIC_BANDWIDTH,
                  "use scope=task, or see `joulemark counters --by-cpu`",
                  "with scope=cpu, ranks have no bandwidth of their own");
    else if (!events_find(events, JM_COUNTER_DRAM_FILL_BYTES))
        notes_add(&step->notes, JM_TOPIC_BANDWIDTH,
                  "the administrator can set [collect] resctrl = on",
                  "no event is known that counts this processor's DRAM traffic "
                  "by rank");
}

struct step *step_create(const struct jm_step_start *start,
                         const struct jm_options *options,
                         const struct step_setting *setting,
                         struct cpu_list *used_cpus)
{
    struct step *step = calloc(1, sizeof(*step));
    double time_s = clock_now_s();

    if (!step)
        return NULL;
    step->row = (struct jm_step){
        .id = start->id,
        .node_count = (int32_t)start->node_count,
        .task_count = (int32_t)start->task_count,
        .wait_status = JM_NONE,
        .start_time_s = time_s,
        .end_time_s = time_s,
    };
    snprintf(step->command, sizeof(step->command), "%s", start->command);
    step->level = options->level;
    step->setting = setting;
    step->used_cpus = used_cpus;
    step->ended_tasks.limit = setting->config->spool_limit_bytes;
    step->stall = (struct stall){
        .step = start->id, .limit_s = options->hang_s, .namer = setting->namer};
    TAILQ_INIT(&step->tasks);
    if (!start->resumed)
        choose_events(step, options);
    if (!start->resumed && options->level == JM_LEVEL_ON)
        step->profiler = profiler_create(
            namer_locations(setting->namer), options->sample_hz,
            start->task_count > start->node_count, &step->notes);
    return step;
}

const struct jm_step *step_row(const struct step *step)
{
    return &step->row;
}

enum jm_level step_level(const struct step *step)
{
    return step->level;
}

struct notes *step_notes(struct step *step)
{
    return &step->notes;
}

bool step_lacks_tasks(const struct step *step)
{
    return step->ended_tasks.failed;
}

static void remove_task(struct step *step, struct task *task)
{
    TAILQ_REMOVE(&step->tasks, task, link);
    task_destroy(task);
}

void step_destroy(struct step *step)
{
    if (!step)
        return;
    for (struct task *task = TAILQ_FIRST(&step->tasks), *next; task;
         task = next) {
        next = TAILQ_NEXT(task, link);
        task_destroy(task);
    }
    cpu_counters_close(&step->cpu_counters);
    job_memory_close(&step->job_memory);
    profiler_destroy(step->profiler);
    records_release(&step->ended_tasks);
    free(step);
}

static struct task *add_task(struct step *step, struct jm_task row,
                             int process_fd)
{
    struct task *task =
        task_create(row, process_fd, &step->task_events, &step->notes);

    if (task) {
        task->step = step;
        if (step->with_resctrl)
            resctrl_open(&task->group, &step->setting->resctrl, row.pid,
                         task->row.start_time_s, &step->notes);
        TAILQ_INSERT_TAIL(&step->tasks, task, link);
    }
    return task;
}

/* A program may handle such a signal and go on, so it must also have failed. */
static void take_crash(struct step *step, const struct task *task)
{
    static struct jm_stack_copy copy;
    struct jm_stack row = {
        .step = step->row.id, .pid = task->row.pid, .time_s = clock_now_s()};

    if (task->segment_fd < 0 || task->row.wait_status == 0)
        return;
    row.signal = segment_read_crash(task->segment_fd, &copy);
    if (row.signal > 0)
        namer_add_stack(step->setting->namer, row, &copy,
                        profile_address_space(task->profile));
}

static void end_task(struct step *step, struct task *task,
                     const struct jm_request *ended)
{
    step->setting->io_socket->on_readable(step->setting->io_socket->context);
    task_end(task, ended);
    stall_note_exit(&step->stall, task);
    take_crash(step, task);
    task_explain(task, &step->notes);
    if (!*task->cpu_list && !(task->row.flags & JM_TASK_DESCENDANT))
        step->goes_by_bindings = false;
    task_add_records(task, &step->ended_tasks);
    remove_task(step, task);
}

/* A task is bound only later, so counting starts on all the CPUs that it may
 * use at its launch. In a cpuset those are the job's.
 */
static void count_on_launch_cpus(struct step *step, int process_fd)
{
    const struct step_setting *setting = step->setting;
    uint32_t cores = setting->job->facts.allocated_cores;
    struct process_status status;
    struct cpu_list cpus = {0};

    if (step->cpu_events.count == 0
        || process_read_status(process_fd, &status) < 0)
        return;
    cpu_list_add(&cpus, status.cpu_list);
    cpu_counters_add(&step->cpu_counters, &cpus);
    step->goes_by_bindings =
        !setting->job->without_slurm
        && cpu_list_count(&step->cpu_counters.cpus)
               > (size_t)cores * setting->machine->threads_per_core;
}

static void begin_profile(struct step *step, struct task *task)
{
    struct process_status status;
    struct cpu_list cpus = {0};

    if (!step->profiler || process_read_status(task->process_fd, &status) < 0)
        return;
    cpu_list_add(&cpus, status.cpu_list);
    task->profile = profiler_begin_task(step->profiler, task->row.pid, &cpus);
}

void step_begin_task(struct step *step, int32_t id, pid_t pid)
{
    int process_fd = process_open(pid);
    struct task *task;

    if (process_fd < 0)
        return;
    count_on_launch_cpus(step, process_fd);
    task = add_task(step, (struct jm_task){.id = id, .pid = pid}, process_fd);
    if (task)
        begin_profile(step, task);
}

struct task *step_find_task(const struct step *step, pid_t pid)
{
    struct task *task = TAILQ_FIRST(&step->tasks);

    while (task && task->row.pid != pid)
        task = TAILQ_NEXT(task, link);
    return task;
}

struct task *step_first_task(const struct step *step)
{
    return TAILQ_FIRST(&step->tasks);
}

void step_admit_rank(struct task *task, int socket_fd)
{
    struct step *step = task->step;

    if (task_handshake(task, socket_fd) < 0)
        return;
    task_sample(task, step->setting->machine, step->used_cpus);
    program_search(&step->program, task->process_fd);
    program_expect_change(&step->program);
}

/* The task has been reaped, so only its id still names it everywhere. */
pid_t step_end_task(struct step *step, const struct jm_request *ended)
{
    struct task *task = TAILQ_FIRST(&step->tasks);
    pid_t pid;

    while (task
           && (task->row.id != ended->task_id
               || task->row.flags & JM_TASK_DESCENDANT))
        task = TAILQ_NEXT(task, link);
    if (!task)
        return -1;
    pid = task->row.pid;
    end_task(step, task, ended);
    return pid;
}

static void on_descendant_exit(void *context)
{
    struct task *task = context;
    struct jm_request ended = unknown_end;

    ended.wait_status = process_wait_status(task->process_fd, task->exit.fd);
    end_task(task->step, task, &ended);
}

struct task *step_add_descendant(struct step *step, struct task *ancestor,
                                 pid_t pid, int process_fd)
{
    struct jm_task row = {
        .id = ancestor->row.id, .pid = pid, .flags = JM_TASK_DESCENDANT};
    struct process_status status;
    struct task *task;

    if (step->descendant_count == DESCENDANTS_MAX) {
        notes_add(&step->notes, JM_TOPIC_MPI,
                  "launch them with srun, a step each",
                  "the step started over %d ranks on a node, and the rest are "
                  "left out",
                  DESCENDANTS_MAX);
        close(process_fd);
        return NULL;
    }
    task = add_task(step, row, process_fd);
    if (!task)
        return NULL;
    task->exit = (struct loop_source){pidfd_of(pid), on_descendant_exit, task};
    /* Had the pid been reused by now, or run a set-id program, these would be
     * counters that its user may not have.
     */
    if (process_read_status(task->process_fd, &status) < 0
        || status.uid != step->setting->job->facts.uid) {
        remove_task(step, task);
        return NULL;
    }
    loop_add(&task->exit);
    task->profile = profiler_adopt(step->profiler, pid);
    step->descendant_count++;
    if (ancestor->segment_fd < 0) {
        ancestor->row.flags |= JM_TASK_LAUNCHER;
        /* The rank has inherited them, and would have two sets. */
        counters_close_hardware(&ancestor->counters);
    }
    return task;
}

static void count_on_bound_cpus(struct step *step)
{
    bool all_seen = !TAILQ_EMPTY(&step->tasks);

    for (const struct task *task = TAILQ_FIRST(&step->tasks); task;
         task = TAILQ_NEXT(task, link)) {
        cpu_list_add(&step->bound_cpus, task->cpu_list);
        all_seen &= *task->cpu_list != '\0';
    }
    cpu_counters_add(&step->cpu_counters, &step->bound_cpus);
    if (all_seen && step->goes_by_bindings)
        cpu_counters_keep(&step->cpu_counters, &step->bound_cpus);
}

static void sample_whole_step(struct step *step)
{
    const struct task *task = TAILQ_FIRST(&step->tasks);

    if (!task)
        return;
    job_memory_sample(&step->job_memory, task->process_fd);
    if (!program_is_due(&step->program))
        return;
    for (; task; task = TAILQ_NEXT(task, link))
        program_search(&step->program, task->process_fd);
}

void step_advance(struct step *step)
{
    if (step->level == JM_LEVEL_ON)
        stall_advance(&step->stall, &step->tasks);
}

struct stall *step_stall(struct step *step)
{
    return &step->stall;
}

void step_sample(struct step *step)
{
    profiler_drain(step->profiler);
    for (struct task *task = TAILQ_FIRST(&step->tasks); task;
         task = TAILQ_NEXT(task, link)) {
        task_sample(task, step->setting->machine, step->used_cpus);
        if (step->level == JM_LEVEL_ON)
            task_note_unseen_mpi(task, &step->notes);
        if (task->is_static && step->level == JM_LEVEL_ON
            && step->row.task_count > 1)
            notes_add(&step->notes, JM_TOPIC_MPI,
                      "link the program dynamically",
                      "the program is linked statically, so its MPI calls and "
                      "phases were not seen");
    }
    sample_whole_step(step);
    if (step->cpu_events.count > 0)
        count_on_bound_cpus(step);
    cpu_counters_read(&step->cpu_counters);
    step->row.end_time_s = clock_now_s();
}

void step_end(struct step *step, int32_t wait_status)
{
    step_sample(step);
    for (struct task *task = TAILQ_FIRST(&step->tasks), *next; task;
         task = next) {
        next = TAILQ_NEXT(task, link);
        if (wait_status != JM_NONE && task->row.flags & JM_TASK_DESCENDANT)
            on_descendant_exit(task);
    }
    cpu_counters_explain(&step->cpu_counters);
    step->row.wait_status = wait_status;
}

void step_add_records(const struct step *step, struct records *records)
{
    records_add(records, JM_RECORD_STEP, &step->row, sizeof(step->row), 1);
    records_add_attribute(records, JM_KEY_COMMAND, "%s", step->command);
    program_add_records(&step->program, records);
    job_memory_add_records(&step->job_memory, records);
    records_add(records, JM_RECORD_NOTES, step->notes.rows,
                sizeof(struct jm_note), step->notes.count);
    /* A shorter step would be a way round the site's minimum interval. */
    cpu_counters_add_records(&step->cpu_counters,
                             step->row.end_time_s - step->row.start_time_s
                                 >= step->setting->config->min_interval_s,
                             records);
    records_add_bytes(records, step->ended_tasks.data, step->ended_tasks.size);
    for (const struct task *task = TAILQ_FIRST(&step->tasks); task;
         task = TAILQ_NEXT(task, link))
        task_add_records(task, records);
}
