#include "spank/system/worker.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "spank/system/loop.h"

#define OUTPUT_BYTES_MAX (16 << 20)

static LIST_HEAD(, worker) running;

static int run_child(const struct worker *worker,
                     const struct worker_plan *plan)
{
    int first_unused_fd = WORKER_KEPT_FD + (plan->kept_fd > 0);

    setpgid(0, 0);
    if ((plan->prepare && plan->prepare(plan->context) < 0)
        || dup2(worker->output_fd, STDOUT_FILENO) < 0
        || (plan->kept_fd > 0 && dup2(plan->kept_fd, WORKER_KEPT_FD) < 0)
        || files_close_from(first_unused_fd) < 0)
        return EXIT_FAILURE;
    return plan->run(plan->context);
}

void worker_start(struct worker *worker, const struct worker_plan *plan)
{
    pid_t pid = -1;

    worker_release(worker);
    *worker = (struct worker){
        .is_started = true,
        .output_fd = memfd_create("output", MFD_CLOEXEC),
        .deadline_time_s = clock_now_s() + plan->timeout_s,
        .status = WORKER_KILLED,
    };
    if (worker->output_fd >= 0)
        pid = fork();
    if (pid == 0)
        _exit(run_child(worker, plan));
    if (pid < 0) {
        loop_wake_by(0);
        return;
    }
    setpgid(pid, pid);
    worker->pid = pid;
    LIST_INSERT_HEAD(&running, worker, link);
    loop_wake_by(worker->deadline_time_s);
}

static void note_end(struct worker *worker, int status)
{
    LIST_REMOVE(worker, link);
    worker->pid = 0;
    worker->status = status;
}

/* One that a file system holds may not die for long, so it is not waited for.
 */
static void abandon(struct worker *worker, int status)
{
    kill(-worker->pid, SIGKILL);
    note_end(worker, status);
}

bool worker_is_running(struct worker *worker)
{
    if (worker->pid > 0 && loop_is_due(worker->deadline_time_s))
        abandon(worker, WORKER_TIMED_OUT);
    return worker->pid > 0;
}

void worker_read_output(const struct worker *worker, struct records *output)
{
    output->limit = output->size + OUTPUT_BYTES_MAX;
    if (lseek(worker->output_fd, 0, SEEK_SET) == 0)
        files_read_all(worker->output_fd, output);
    output->limit = 0;
    output->failed = false;
    records_add_bytes(output, "", 1);
}

void worker_release(struct worker *worker)
{
    if (worker->pid > 0)
        abandon(worker, WORKER_KILLED);
    if (worker->is_started && worker->output_fd >= 0)
        close(worker->output_fd);
    *worker = (struct worker){0};
}

void workers_reap(void)
{
    int status;
    pid_t pid;

    while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0) {
        struct worker *worker = LIST_FIRST(&running);

        while (worker && worker->pid != pid)
            worker = LIST_NEXT(worker, link);
        /* One that runs as the job's user can be stopped by that user. */
        if (worker && WIFEXITED(status))
            note_end(worker, WEXITSTATUS(status));
        else if (worker)
            abandon(worker, WORKER_KILLED);
    }
}
