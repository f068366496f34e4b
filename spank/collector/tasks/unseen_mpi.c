#include "spank/collector/tasks/unseen_mpi.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "jm/handshake.h"
#include "spank/system/process.h"

/* These bound the work that a job can cause by mapping many files. A large
 * Python program has under 1 MB of maps.
 */
#define SEARCH_BYTES_MAX (4 << 20)
#define SEARCHES_MAX 64

/* A line of the maps has a path, after some 80 characters of numbers. */
#define LINE_BYTES 4352

/* How the file names of MPI libraries begin. Cray and IBM add a suffix, as in
 * libmpi_cray.so, and Debian calls MPICH by its own name.
 */
static const char *const mpi_libraries[] = {"libmpi.so", "libmpi_", "libmpich"};

struct mapped {
    bool mpi;
    bool preload;
    bool failure_marker;
};

struct result {
    size_t bytes_read;
    bool not_loaded;
    bool not_connected;
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void classify(const char *file_name, struct mapped *mapped)
{
    for (size_t i = 0; i < sizeof(mpi_libraries) / sizeof(char *); i++)
        mapped->mpi |= starts_with(file_name, mpi_libraries[i]);
    mapped->preload |= starts_with(file_name, "libjoulemark-pmpi.so");
    mapped->failure_marker |=
        starts_with(file_name, "memfd:" JM_HANDSHAKE_FAILED_NAME);
}

/* Returns false unless it read the whole list. */
static bool read_maps(int process_fd, struct mapped *mapped, size_t *bytes_read)
{
    int fd = openat(process_fd, "maps", O_RDONLY | O_CLOEXEC);
    FILE *maps = fd < 0 ? NULL : fdopen(fd, "r");
    char line[LINE_BYTES];
    bool is_whole = false;

    if (!maps) {
        if (fd >= 0)
            close(fd);
        return false;
    }
    while (*bytes_read < SEARCH_BYTES_MAX && fgets(line, sizeof(line), maps)) {
        const char *slash = strrchr(line, '/');

        *bytes_read += strlen(line);
        if (slash)
            classify(slash + 1, mapped);
        /* The list also ends early, without an error, if the process exits or
         * execs meanwhile. The stack lies above all libraries.
         */
        else if (strstr(line, " [stack]"))
            is_whole = true;
    }
    fclose(maps);
    return is_whole;
}

/* A process that has our library and no marker has either joined, or has not
 * started MPI, as when a serial program uses a parallel HDF5.
 */
static void search_process(int process_fd, void *argument)
{
    struct result *result = argument;
    struct mapped mapped = {0};

    if (!read_maps(process_fd, &mapped, &result->bytes_read) || !mapped.mpi)
        return;
    result->not_loaded |= !mapped.preload;
    result->not_connected |= mapped.failure_marker;
}

/* Reading the maps is slow. So that is done when libraries have been loaded,
 * and otherwise at the first, second, fourth sample and so on.
 */
static bool is_due(struct unseen_mpi *search, double library_bytes)
{
    unsigned number = ++search->sample_count;

    if (search->found)
        return false;
    return (number & (number - 1)) == 0
           || (library_bytes != search->library_bytes
               && search->search_count < SEARCHES_MAX);
}

void unseen_mpi_search(struct unseen_mpi *search, int process_fd,
                       double library_bytes, struct notes *notes)
{
    struct result result = {0};

    if (!is_due(search, library_bytes))
        return;
    search->search_count++;
    search->library_bytes = library_bytes;
    process_visit_tree(process_fd, search_process, &result);
    search->found = result.not_loaded || result.not_connected;
    if (result.not_loaded)
        notes_add(notes, JM_TOPIC_MPI,
                  "keep LD_PRELOAD set, and in a container "
                  "mount " JM_PRELOAD_PATH,
                  "MPI ran without Joulemark's library, so its calls are "
                  "missing");
    else if (result.not_connected)
        notes_add(notes, JM_TOPIC_MPI,
                  "keep " JM_SOCKET_VARIABLE " set, and in a container mount "
                  "the directory of the socket that it names",
                  "a rank could not reach the collector, so its MPI calls are "
                  "missing");
}
