/* joulemark-symbols: see protocol.h. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/limits.h"
#include "spank/symbols/names.h"
#include "spank/symbols/unwind.h"

#define ITEMS_MAX 65536

/* For one file or one stack. Large programs have gigabytes of debug data. */
static const struct limits limits = {
    .memory_bytes = (size_t)4 << 30,
    .cpu_s = 20,
    .elapsed_s = 60,
};

/* Returns NULL at the end of the request. */
static void *read_items(size_t size, uint64_t count)
{
    void *items = count <= ITEMS_MAX ? calloc(count + 1, size) : NULL;

    if (items && fread(items, size, count, stdin) == count)
        return items;
    free(items);
    return NULL;
}

/* Each file is read by a child, so that a damaged one costs only its own names.
 * Returns true in the child, and false in the parent once the child has ended.
 */
static bool enter_child(void)
{
    pid_t pid = fork();

    if (pid == 0 && limits_apply(&limits) < 0)
        _exit(EXIT_FAILURE);
    if (pid > 0)
        waitpid(pid, NULL, 0);
    return pid == 0;
}

static void answer_names(void)
{
    struct symbols_question *questions;
    struct symbols_batch batch;

    while (
        fread(&batch, sizeof(batch), 1, stdin) == 1
        && (questions = read_items(sizeof(*questions), batch.question_count))) {
        if (enter_child()) {
            names_answer(&batch, questions);
            _exit(EXIT_SUCCESS);
        }
        free(questions);
    }
}

static void answer_stacks(void)
{
    static struct symbols_stack stack;
    struct symbols_mapping *mappings;

    while (fread(&stack, sizeof(stack), 1, stdin) == 1
           && (mappings = read_items(sizeof(*mappings), stack.mapping_count))) {
        if (enter_child()) {
            unwind_answer(&stack, mappings);
            _exit(EXIT_SUCCESS);
        }
        free(mappings);
    }
}

int main(int argc, char **argv)
{
    struct rlimit files;

    /* A stack's process may have more libraries than the usual soft limit. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* If this is installed, libdw loads it for a file without debug data. That
     * takes 10 ms, which each child would otherwise spend again.
     */
    dlopen("libdebuginfod.so.1", RTLD_LAZY);
    if (argc == 2 && strcmp(argv[1], "names") == 0) {
        answer_names();
    } else if (argc == 2 && strcmp(argv[1], "stacks") == 0) {
        answer_stacks();
    } else {
        fputs("joulemark-symbols: only the collector runs this program\n",
              stderr);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
