#include "agg/site/workers/pool.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORKERS_MAX 256
#define POLL_MS 100

/* What the children share with the caller. Their texts are in a memory file. */
struct shared {
    atomic_size_t next_index;
    atomic_size_t text_bytes;
    struct {
        size_t offset;
        size_t size; /* 0 until the text is there */
    } texts[];
};

struct pool {
    const struct pool_work *work;
    struct shared *shared;
    size_t shared_bytes;
    int text_fd;
};

static void serve(const struct pool *pool, pid_t parent)
{
    const struct pool_work *work = pool->work;
    struct shared *shared = pool->shared;
    size_t index;

    /* A worker must not hold a lock for a caller that was killed. Its own
     * children run untrusted input, so they do not get the shared memory.
     */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0
        || madvise(shared, pool->shared_bytes, MADV_DONTFORK) < 0)
        return;
    while (getppid() == parent
           && (index = atomic_fetch_add(&shared->next_index, 1))
                  < work->count) {
        char *text = work->make(index, work->context);
        size_t size = text ? strlen(text) + 1 : 0;
        size_t offset = atomic_fetch_add(&shared->text_bytes, size);

        if (pwrite(pool->text_fd, text, size, (off_t)offset) == (ssize_t)size) {
            shared->texts[index].offset = offset;
            shared->texts[index].size = size;
        }
        free(text);
    }
}

static size_t count_workers(size_t task_count)
{
    cpu_set_t cpus;
    size_t count = sched_getaffinity(0, sizeof(cpus), &cpus) == 0
                       ? (size_t)CPU_COUNT(&cpus)
                       : WORKERS_MAX;

    if (count > WORKERS_MAX)
        count = WORKERS_MAX;
    return count < task_count ? count : task_count;
}

/* Returns when every child has ended, and fails if none began any work. */
static int run_children(const struct pool *pool)
{
    size_t first = pool->shared->next_index;
    size_t wanted = count_workers(pool->work->count - first);
    pid_t children[WORKERS_MAX], parent = getpid();
    size_t count = 0;
    int alive[2];

    if (pipe2(alive, O_CLOEXEC) < 0)
        return -1;
    while (count < wanted && (children[count] = fork()) >= 0) {
        if (children[count++] == 0) {
            serve(pool, parent);
            _exit(EXIT_SUCCESS);
        }
    }
    close(alive[1]);
    while (poll(&(struct pollfd){.fd = alive[0]}, 1, POLL_MS) == 0) {
        size_t begun = pool->shared->next_index;

        progress_show(pool->work->progress, begun > count ? begun - count : 0);
    }
    close(alive[0]);
    for (size_t i = 0; i < count; i++)
        waitpid(children[i], NULL, 0);
    return pool->shared->next_index > first ? 0 : -1;
}

static int take_all(const struct pool *pool)
{
    const struct pool_work *work = pool->work;
    int result = 0;

    for (size_t i = 0; i < work->count && result == 0; i++) {
        size_t size = pool->shared->texts[i].size;
        char *text = size ? malloc(size) : NULL;
        bool is_whole = text
                        && pread(pool->text_fd, text, size,
                                 (off_t)pool->shared->texts[i].offset)
                               == (ssize_t)size;

        result = work->take(i, is_whole ? text : NULL, work->context);
        free(text);
    }
    return result;
}

int pool_run(const struct pool_work *work, struct jm_error *error)
{
    struct pool pool = {.work = work};
    size_t size =
        sizeof(*pool.shared) + work->count * sizeof(*pool.shared->texts);
    int result;

    if (work->count == 0)
        return 0;
    pool.shared = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pool.shared_bytes = size;
    pool.text_fd = memfd_create("joulemark", MFD_CLOEXEC);
    result = pool.shared == MAP_FAILED || pool.text_fd < 0 ? -1 : 0;
    while (result == 0 && pool.shared->next_index < work->count)
        result = run_children(&pool);
    if (result < 0)
        jm_fail(error, "cannot start a process: %s", strerror(errno));
    else
        result = take_all(&pool);
    work->progress->done += work->count;
    if (pool.text_fd >= 0)
        close(pool.text_fd);
    if (pool.shared != MAP_FAILED)
        munmap(pool.shared, size);
    return result;
}
