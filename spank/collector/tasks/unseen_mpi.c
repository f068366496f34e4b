#include "spank/collector/tasks/unseen_mpi.h"

#include <string.h>

#include "jm/handshake.h"
#include "spank/collector/segment/segment.h"
#include "spank/system/process.h"

/* These bound the work that a job can cause by mapping many files. A large
 * Python program has under 1 MB of maps.
 */
#define SEARCH_BYTES_MAX (4 << 20)
#define SEARCHES_MAX 64
/* A launcher may start its ranks at any of these. */
#define EARLY_SAMPLES 8

/* How the file names of MPI libraries begin. Cray and IBM add a suffix, as in
 * libmpi_cray.so, and Debian calls MPICH by its own name.
 */
static const char *const mpi_libraries[] = {"libmpi.so", "libmpi_", "libmpich"};

/* How the files begin that Open MPI 4 and 5, and MPICH, map only in MPI_Init.
 */
static const char *const mpi_runtime_files[] = {"mca_pml_", "vader_segment.",
                                                "sm_segment.", "mpich_shar_tmp",
                                                "mpich_shm_"};

struct mapped {
    bool mpi;
    bool mpi_runtime;
    bool preload;
    bool segment;
    bool failure_marker;
};

struct result {
    size_t bytes_left;
    bool not_loaded;
    bool not_connected;
    bool bypassed;
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool starts_with_any(const char *text, const char *const *prefixes,
                            size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (starts_with(text, prefixes[i]))
            return true;
    return false;
}

bool unseen_mpi_is_library(const char *file_name)
{
    return starts_with_any(file_name, mpi_libraries, JM_COUNT(mpi_libraries));
}

static void classify(const char *line, void *argument)
{
    struct mapped *mapped = argument;
    const char *file_name = strrchr(line, '/');

    if (!file_name++)
        return;
    mapped->mpi |= unseen_mpi_is_library(file_name);
    mapped->mpi_runtime |= starts_with_any(file_name, mpi_runtime_files,
                                           JM_COUNT(mpi_runtime_files));
    mapped->preload |= starts_with(file_name, "libjoulemark-pmpi.so");
    mapped->segment |= starts_with(file_name, "memfd:" SEGMENT_FILE_NAME);
    mapped->failure_marker |=
        starts_with(file_name, "memfd:" JM_HANDSHAKE_FAILED_NAME);
}

/* To load MPI is not to start it, as when a serial program uses a parallel
 * HDF5. A rank's fork has given up the segment, and is no rank.
 */
static void search_process(int process_fd, void *argument)
{
    struct result *result = argument;
    struct mapped mapped = {0};

    if (!process_visit_maps(process_fd, &result->bytes_left, classify, &mapped)
        || !mapped.mpi)
        return;
    result->not_loaded |= !mapped.preload;
    result->not_connected |= mapped.failure_marker;
    result->bypassed |=
        mapped.mpi_runtime && !mapped.segment && !process_is_fork(process_fd);
}

/* Reading the maps is slow. So that is done when libraries have been loaded,
 * and otherwise at the first samples, and then at gaps that double.
 */
static bool is_due(struct unseen_mpi *search, double library_bytes)
{
    unsigned number = ++search->sample_count;

    if (search->found)
        return false;
    return number <= EARLY_SAMPLES || (number & (number - 1)) == 0
           || (library_bytes != search->library_bytes
               && search->search_count < SEARCHES_MAX);
}

void unseen_mpi_search(struct unseen_mpi *search, int process_fd,
                       double library_bytes, struct notes *notes)
{
    struct result result = {.bytes_left = SEARCH_BYTES_MAX};

    if (!is_due(search, library_bytes))
        return;
    search->search_count++;
    search->library_bytes = library_bytes;
    process_visit_tree(process_fd, search_process, &result);
    search->found =
        result.not_loaded || result.not_connected || result.bypassed;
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
    else if (result.bypassed)
        notes_add(notes, JM_TOPIC_MPI,
                  "have it call MPI through the dynamic linker, without "
                  "RTLD_DEEPBIND",
                  "the program went around Joulemark's library, as Julia does, "
                  "so its MPI calls are missing");
}
