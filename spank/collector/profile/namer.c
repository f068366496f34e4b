#include "spank/collector/profile/namer.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "spank/collector/output/become.h"
#include "spank/collector/profile/live_stack.h"
#include "spank/system/loop.h"
#include "spank/system/worker.h"

/* The answers to this many fit into a worker's output. */
#define LOCATIONS_AT_ONCE_MAX 16384
#define STACKS_WAITING_MAX 512
#define STACK_BYTES_WAITING_MAX (16 << 20)
#define TIMEOUT_S 120.0
/* A report waits this long for names. A later one gets the rest. */
#define PATIENCE_S 4.0
/* A container's files can be read only while it runs. So a new file is read
 * soon, and after that the gaps grow.
 */
#define GAP_MIN_S 0.25
#define GAP_MAX_S 60.0
/* A gap is also this many times as long as the run before it. */
#define GAP_PER_RUN 20

/* A request holds no more of a copy than was filled. */
struct waiting_stack {
    struct jm_stack row;
    struct records copy; /* empty for a living process */
    struct address_space space;
};

struct namer {
    const struct job *job;
    struct records *log;
    struct locations *locations;
    struct array stacks; /* struct waiting_stack */
    size_t stack_bytes;

    struct worker worker;
    size_t asked_count; /* of the first locations or stacks that wait */
    bool asks_for_stacks;
    double start_time_s;
    double whole_time_s; /* all that was known then has its name */
    double wanted_time_s;

    size_t known_file_count;
    double gap_s;
    double rested_time_s;
    double due_time_s; /* 0 while nothing waits */
};

static struct waiting_stack *stack_at(const struct namer *namer, size_t index)
{
    return (struct waiting_stack *)namer->stacks.items + index;
}

static void drop_stacks(struct namer *namer, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        namer->stack_bytes -= stack_at(namer, i)->copy.size;
        records_release(&stack_at(namer, i)->copy);
        address_space_release(&stack_at(namer, i)->space);
    }
    namer->stacks.count -= count;
    for (size_t i = 0; i < namer->stacks.count; i++)
        *stack_at(namer, i) = *stack_at(namer, i + count);
}

struct namer *namer_create(const struct job *job, struct records *log)
{
    struct namer *namer = calloc(1, sizeof(*namer));

    if (!namer)
        return NULL;
    namer->job = job;
    namer->log = log;
    namer->locations = locations_create();
    if (namer->locations)
        return namer;
    free(namer);
    return NULL;
}

void namer_destroy(struct namer *namer)
{
    if (!namer)
        return;
    worker_release(&namer->worker);
    drop_stacks(namer, namer->stacks.count);
    array_release(&namer->stacks);
    locations_destroy(namer->locations);
    free(namer);
}

struct locations *namer_locations(const struct namer *namer)
{
    return namer->locations;
}

void namer_add_stack(struct namer *namer, struct jm_stack row,
                     const struct jm_stack_copy *copy,
                     const struct address_space *space)
{
    struct waiting_stack *stack;

    if (!space || (copy && (copy->size == 0 || copy->size > JM_STACK_BYTES))
        || namer->stacks.count == STACKS_WAITING_MAX
        || namer->stack_bytes > STACK_BYTES_WAITING_MAX
        || !(stack = array_append(&namer->stacks, NULL, sizeof(*stack), 1)))
        return;
    stack->row = row;
    if (copy)
        records_add_bytes(&stack->copy, copy,
                          offsetof(struct jm_stack_copy, bytes) + copy->size);
    address_space_copy(&stack->space, space);
    namer->stack_bytes += stack->copy.size;
    loop_wake_by(0);
}

void namer_withdraw_stack(struct namer *namer, struct jm_stack row)
{
    records_add(namer->log, JM_RECORD_STACK, &row, sizeof(row), 1);
}

bool namer_has_stacks(const struct namer *namer)
{
    return namer->stacks.count > 0;
}

/* ---- In the worker */

static int write_stack(const struct namer *namer, uint32_t number, int fd)
{
    static struct symbols_stack header;
    const struct waiting_stack *stack = stack_at(namer, number);
    const struct mapping *mappings = stack->space.mappings.items;
    int result;

    if (stack->copy.failed)
        return 0;
    header.number = number;
    header.mapping_count = (uint32_t)stack->space.mappings.count;
    if (stack->copy.size > 0)
        memcpy(&header.copy, stack->copy.data, stack->copy.size);
    else if (live_stack_copy(stack->row.pid, namer->job->facts.uid,
                             &header.copy)
             < 0)
        return 0;
    result = files_write_all(fd, &header, sizeof(header));
    for (size_t i = 0; i < header.mapping_count && result == 0; i++) {
        struct symbols_mapping mapping = {.start = mappings[i].start,
                                          .end = mappings[i].end,
                                          .offset = mappings[i].offset};

        locations_describe_file(namer->locations, mappings[i].file,
                                &mapping.file);
        mapping.file.pid = stack->row.pid;
        result = files_write_all(fd, &mapping, sizeof(mapping));
    }
    return result;
}

static int write_request(const struct namer *namer, int fd)
{
    struct records request = {0};
    int result = 0;

    if (namer->asks_for_stacks) {
        for (uint32_t i = 0; i < namer->asked_count && result == 0; i++)
            result = write_stack(namer, i, fd);
        return result;
    }
    locations_write_request(namer->locations, namer->asked_count, &request);
    result = files_write_all(fd, request.data, request.size);
    records_release(&request);
    return result;
}

/* With no environment, libdw asks no server for debug information. */
static int run_symbols(void *context)
{
    const struct namer *namer = context;
    int fd = memfd_create("request", 0);

    if (fd >= 0 && write_request(namer, fd) == 0 && lseek(fd, 0, SEEK_SET) == 0
        && dup2(fd, STDIN_FILENO) >= 0 && become_job_user(namer->job) == 0)
        execle(JM_SYMBOLS_PATH, JM_SYMBOLS_PATH,
               namer->asks_for_stacks ? "stacks" : "names", NULL,
               (char *[]){NULL});
    return EXIT_FAILURE;
}

/* ---- In the collector */

static void log_stack(const struct namer *namer, uint32_t number,
                      const struct records *answers)
{
    struct symbols_answer answer;
    struct records text = {0};
    size_t frame_count = 0;

    for (size_t at = 0; at + sizeof(answer) <= answers->size
                        && frame_count < SYMBOLS_FRAMES_MAX;
         at += sizeof(answer)) {
        if (memcmp(answers->data + at, &number, sizeof(number)) != 0)
            continue;
        memcpy(&answer, answers->data + at, sizeof(answer));
        answer.object[sizeof(answer.object) - 1] = '\0';
        symbols_write_name(answer.object, &answer.name, &text);
        frame_count++;
    }
    if (frame_count > 0 && !text.failed) {
        records_add(namer->log, JM_RECORD_STACK, &stack_at(namer, number)->row,
                    sizeof(struct jm_stack), 1);
        records_add(namer->log, JM_RECORD_FRAMES, text.data, 1, text.size);
    }
    records_release(&text);
}

static void finish_run(struct namer *namer)
{
    struct records answers = {0};
    double time_s = clock_now_s();

    worker_read_output(&namer->worker, &answers);
    worker_release(&namer->worker);
    if (namer->asks_for_stacks) {
        for (uint32_t i = 0; i < namer->asked_count; i++)
            log_stack(namer, i, &answers);
        drop_stacks(namer, namer->asked_count);
    } else {
        locations_take_answers(namer->locations, namer->asked_count, &answers,
                               namer->log);
        if (namer->asked_count < LOCATIONS_AT_ONCE_MAX)
            namer->whole_time_s = namer->start_time_s;
        namer->gap_s = fmin(2 * namer->gap_s, GAP_MAX_S);
        namer->due_time_s = 0;
        namer->rested_time_s =
            time_s
            + fmin(GAP_PER_RUN * (time_s - namer->start_time_s), GAP_MAX_S);
    }
    records_release(&answers);
}

static bool names_are_due(struct namer *namer)
{
    size_t file_count = locations_used_file_count(namer->locations);

    if (locations_unnamed_count(namer->locations) == 0)
        return false;
    if (file_count > namer->known_file_count) {
        namer->known_file_count = file_count;
        namer->gap_s = GAP_MIN_S;
        namer->due_time_s = fmin(namer->due_time_s, clock_now_s() + GAP_MIN_S);
    }
    if (namer->due_time_s == 0)
        namer->due_time_s = clock_now_s() + namer->gap_s;
    return namer->wanted_time_s > namer->whole_time_s
           || loop_is_due(fmax(namer->due_time_s, namer->rested_time_s));
}

static void start_run(struct namer *namer)
{
    namer->asks_for_stacks = namer->stacks.count > 0;
    namer->asked_count = namer->asks_for_stacks
                             ? namer->stacks.count
                             : MIN(locations_unnamed_count(namer->locations),
                                   LOCATIONS_AT_ONCE_MAX);
    namer->start_time_s = clock_now_s();
    worker_start(&namer->worker, &(struct worker_plan){.run = run_symbols,
                                                       .context = namer,
                                                       .timeout_s = TIMEOUT_S});
}

bool namer_advance(struct namer *namer)
{
    bool has_ended = namer->worker.is_started;

    if (worker_is_running(&namer->worker))
        return false;
    if (has_ended)
        finish_run(namer);
    if (namer->stacks.count > 0 || names_are_due(namer))
        start_run(namer);
    return has_ended;
}

bool namer_await(struct namer *namer, double since_time_s)
{
    if (namer->stacks.count == 0
        && (locations_unnamed_count(namer->locations) == 0
            || namer->whole_time_s >= since_time_s))
        return true;
    if (since_time_s > namer->wanted_time_s) {
        namer->wanted_time_s = since_time_s;
        loop_wake_by(0);
    }
    return loop_is_due(since_time_s + PATIENCE_S);
}
