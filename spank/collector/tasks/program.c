#include "spank/collector/tasks/program.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/program_name.h"
#include "spank/collector/tasks/unseen_mpi.h"
#include "spank/system/process.h"

#define SEARCH_GAP_MAX 64 /* in samples */
#define ARGUMENTS_MAX 32
#define MAPS_BYTES_MAX (1 << 20)
/* The ranks of one program use about the same CPU time. This keeps them from
 * taking each other's place at every search.
 */
#define BUSIER_FACTOR 1.25
#define DELETED " (deleted)"

bool program_is_due(struct program *program)
{
    unsigned number = ++program->sample_count;

    return (number & (number - 1)) == 0 || number % SEARCH_GAP_MAX == 0;
}

void program_expect_change(struct program *program)
{
    program->sample_count = 0;
}

/* Returns how many there are, without the program's own name. */
static size_t read_arguments(int process_fd, char *text, size_t size,
                             const char *arguments[ARGUMENTS_MAX])
{
    int fd = openat(process_fd, "cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
    size_t count = 0;

    if (fd >= 0)
        close(fd);
    if (length <= 0)
        return 0;
    text[length] = '\0';
    for (const char *word = text + strlen(text) + 1;
         word < text + length && count < ARGUMENTS_MAX;
         word += strlen(word) + 1)
        arguments[count++] = word;
    return count;
}

/* Root parses no user's file, so its size and date stand for its contents. They
 * come from the kernel's cache, since a file server may not answer.
 */
static void describe_build(struct program *program, int process_fd,
                           const char *path)
{
    struct statx status;
    char date[32];
    struct tm parts;
    time_t time_s;

    program->build[0] = '\0';
    if (statx(process_fd, "exe", AT_STATX_DONT_SYNC, STATX_SIZE | STATX_MTIME,
              &status)
        < 0)
        return;
    time_s = status.stx_mtime.tv_sec;
    if (gmtime_r(&time_s, &parts)
        && strftime(date, sizeof(date), "%Y-%m-%dT%H:%M:%SZ", &parts))
        snprintf(program->build, sizeof(program->build),
                 "%.400s (%llu bytes, %s)", path,
                 (unsigned long long)status.stx_size, date);
}

/* The libraries of the Fortran bindings have longer names than MPI's own. */
static void note_mpi_library(const char *line, void *argument)
{
    struct program *program = argument;
    const char *path = strchr(line, '/');

    if (path && unseen_mpi_is_library(strrchr(path, '/') + 1)
        && (!*program->mpi_library
            || strlen(path) < strlen(program->mpi_library)))
        snprintf(program->mpi_library, sizeof(program->mpi_library), "%s",
                 path);
}

static void consider(int process_fd, void *argument)
{
    struct program *program = argument;
    double cpu_s = process_own_cpu_s(process_fd);
    bool is_busier = !*program->name || cpu_s > BUSIER_FACTOR * program->cpu_s;
    /* The known program may have loaded MPI since, as interpreters do. */
    bool may_add_mpi = !*program->mpi_library && cpu_s >= program->cpu_s;
    size_t argument_count = 0, bytes_left = MAPS_BYTES_MAX;
    char path[PATH_MAX] = "", text[4096];
    const char *arguments[ARGUMENTS_MAX];
    const char *name;
    char *deleted;

    if (!(is_busier || may_add_mpi)
        || readlinkat(process_fd, "exe", path, sizeof(path) - 1) < 0)
        return;
    if ((deleted = strstr(path, DELETED)))
        *deleted = '\0';
    if (program_is_interpreter(path))
        argument_count =
            read_arguments(process_fd, text, sizeof(text), arguments);
    name = program_name(path, arguments, argument_count);
    if (!name || (!is_busier && strcmp(name, program->name) != 0))
        return;
    program->cpu_s = cpu_s;
    snprintf(program->name, sizeof(program->name), "%s", name);
    describe_build(program, process_fd, path);
    program->mpi_library[0] = '\0';
    process_visit_maps(process_fd, &bytes_left, note_mpi_library, program);
}

void program_search(struct program *program, int process_fd)
{
    process_visit_tree(process_fd, consider, program);
}

void program_add_records(const struct program *program, struct records *records)
{
    records_add_attribute(records, JM_KEY_PROGRAM, "%s", program->name);
    records_add_attribute(records, JM_KEY_PROGRAM_BUILD, "%s", program->build);
    records_add_attribute(records, JM_KEY_MPI_LIBRARY, "%s",
                          program->mpi_library);
}
