/* Finds the processes that run MPI without reporting to the collector, so that
 * the report can say why their calls are missing. The evidence is the list of
 * files that a process has mapped. A job can forge that list, so it only ever
 * selects one of a few fixed notes.
 */
#ifndef SPANK_COLLECTOR_TASKS_UNSEEN_MPI_H
#define SPANK_COLLECTOR_TASKS_UNSEEN_MPI_H

#include "spank/sensors/notes.h"

/* The search in one task. It starts zeroed. */
struct unseen_mpi {
    unsigned sample_count;
    unsigned search_count;
    double library_bytes; /* at the last search */
    bool found;
};

/* To be called at each sample of a task that has not joined. It searches the
 * task and its descendants now and then, and adds at most one note.
 * `library_bytes` is the size of the libraries of all those processes.
 */
void unseen_mpi_search(struct unseen_mpi *search, int process_fd,
                       double library_bytes, struct notes *notes);

/* Whether a file's name, without its directory, is that of an MPI library. */
bool unseen_mpi_is_library(const char *file_name);

#endif
