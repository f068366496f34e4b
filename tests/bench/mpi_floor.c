/* The least that a tool which times every call can cost: two readings of the
 * cycle counter.
 */
#include <mpi.h>

#include "jm/segment.h"

uint64_t floor_cycles;

#define TIMED(name, parameters, arguments)                                     \
    int MPI_##name parameters                                                  \
    {                                                                          \
        uint64_t start = jm_segment_cycles();                                  \
        int result = PMPI_##name arguments;                                    \
                                                                               \
        floor_cycles += jm_segment_cycles() - start;                           \
        return result;                                                         \
    }

TIMED(Send,
      (const void *data, int count, MPI_Datatype type, int to, int tag,
       MPI_Comm comm),
      (data, count, type, to, tag, comm))
TIMED(Recv,
      (void *data, int count, MPI_Datatype type, int from, int tag,
       MPI_Comm comm, MPI_Status *status),
      (data, count, type, from, tag, comm, status))
TIMED(Iprobe, (int from, int tag, MPI_Comm comm, int *flag, MPI_Status *status),
      (from, tag, comm, flag, status))
TIMED(Test, (MPI_Request * request, int *flag, MPI_Status *status),
      (request, flag, status))
TIMED(Testany,
      (int count, MPI_Request *requests, int *which, int *flag,
       MPI_Status *status),
      (count, requests, which, flag, status))
TIMED(Bcast,
      (void *data, int count, MPI_Datatype type, int root, MPI_Comm comm),
      (data, count, type, root, comm))
TIMED(Allreduce,
      (const void *in, void *out, int count, MPI_Datatype type, MPI_Op op,
       MPI_Comm comm),
      (in, out, count, type, op, comm))
