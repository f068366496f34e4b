#include "spank/collector/profile/threads.h"

#include <dirent.h>
#include <stdlib.h>

#include "common/sorted.h"
#include "common/text_file.h"

#define THREADS_MAX 1024
#define NO_CPU_YET (-2)

struct thread {
    uint64_t tid;
    pid_t pid;
    int32_t cpu;
    bool is_openmp;
    uint64_t counts[JM_ACTIVITY_COUNT];
};

static struct thread *find_thread(struct threads *threads, pid_t pid, pid_t tid)
{
    struct thread *thread =
        sorted_find(&threads->list, sizeof(*thread), (uint64_t)tid);

    if (thread || threads->list.count == THREADS_MAX)
        return thread;
    return sorted_insert(
        &threads->list, sizeof(*thread),
        &(struct thread){.tid = (uint64_t)tid, .pid = pid, .cpu = NO_CPU_YET});
}

void threads_add_sample(struct threads *threads, pid_t pid,
                        const struct ring_sample *sample,
                        enum jm_activity activity)
{
    struct thread *thread = find_thread(threads, pid, sample->tid);

    if (!thread)
        return;
    thread->counts[activity]++;
    thread->is_openmp |= activity == JM_ACTIVITY_OPENMP;
    thread->cpu = thread->cpu == NO_CPU_YET || thread->cpu == sample->cpu
                      ? sample->cpu
                      : JM_NONE;
}

/* For a thread that sleeps, this file ends with its program counter. */
static bool sleeps_in_openmp(int tasks_fd, pid_t tid,
                             const struct address_space *space)
{
    const struct mapping *mapping;
    char path[32], text[256];
    const char *last;

    snprintf(path, sizeof(path), "%d/syscall", (int)tid);
    if (text_file_read(tasks_fd, path, text, sizeof(text)) < 0
        || !(last = strrchr(text, ' ')))
        return false;
    mapping = address_space_find(space, strtoull(last, NULL, 16));
    return mapping && mapping->kind == LIBRARY_OPENMP;
}

void threads_find_sleeping(struct threads *threads, pid_t pid,
                           const struct address_space *space)
{
    const struct dirent *entry;
    char path[32];
    DIR *tasks;

    snprintf(path, sizeof(path), "/proc/%d/task", (int)pid);
    tasks = opendir(path);
    if (!tasks)
        return;
    for (int i = 0; i < THREADS_MAX && (entry = readdir(tasks)); i++) {
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        struct thread *thread =
            sorted_find(&threads->list, sizeof(*thread), (uint64_t)tid);

        if (tid > 0 && !(thread && thread->is_openmp)
            && sleeps_in_openmp(dirfd(tasks), tid, space)
            && (thread = find_thread(threads, pid, tid)))
            thread->is_openmp = true;
    }
    closedir(tasks);
}

void threads_add_records(const struct threads *threads, double period_s,
                         struct records *records)
{
    static struct jm_thread rows[THREADS_MAX];

    for (size_t i = 0; i < threads->list.count; i++) {
        const struct thread *thread =
            (const struct thread *)threads->list.items + i;

        rows[i] = (struct jm_thread){
            .pid = thread->pid,
            .tid = (int32_t)thread->tid,
            .cpu = thread->cpu < 0 ? JM_NONE : thread->cpu,
            .flags = thread->is_openmp ? JM_THREAD_OPENMP : 0,
            .work_s = (double)thread->counts[JM_ACTIVITY_WORK] * period_s,
            .mpi_s = (double)thread->counts[JM_ACTIVITY_MPI] * period_s,
            .openmp_s = (double)thread->counts[JM_ACTIVITY_OPENMP] * period_s,
        };
    }
    if (threads->list.count > 0)
        records_add(records, JM_RECORD_THREADS, rows, sizeof(rows[0]),
                    threads->list.count);
}

void threads_release(struct threads *threads)
{
    array_release(&threads->list);
}
