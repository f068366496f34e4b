/* On two ranks, makes MPI-4's calls in a session, without MPI_Init. Prints
 * "rank,call,count,bytes" as expected.
 */
#include <mpi.h>
#include <stdio.h>

#if MPI_VERSION >= 4
static MPI_Comm comm;
static int rank;
static int out[16];
static int in[16];

static void expect(const char *call, int count, long bytes)
{
    printf("%d,MPI_%s,%d,%ld\n", rank, call, count, bytes);
    fflush(stdout);
}

static void large_counts(void)
{
    MPI_Count counts[2] = {1, 2};
    MPI_Count own_counts[2] = {counts[rank], counts[rank]};
    MPI_Aint offsets[2] = {0, 8};

    MPI_Sendrecv_c(out, 3, MPI_INT, 1 - rank, 0, in, 3, MPI_INT, 1 - rank, 0,
                   comm, MPI_STATUS_IGNORE);
    expect("Sendrecv_c", 1, 12);
    MPI_Alltoallv_c(out, counts, offsets, MPI_INT, in, own_counts, offsets,
                    MPI_INT, comm);
    expect("Alltoallv_c", 1, 12);
}

static void persistent_collective(void)
{
    MPI_Request request;

    MPI_Allreduce_init(out, in, 5, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL,
                       &request);
    for (int i = 0; i < 3; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    expect("Allreduce_init", 1, 0);
    expect("Start", 3, 60);
}

static void partitioned(void)
{
    MPI_Request request;

    if (rank == 0)
        MPI_Psend_init(out, 4, 2, MPI_INT, 1, 0, comm, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(in, 4, 2, MPI_INT, 0, 0, comm, MPI_INFO_NULL, &request);
    MPI_Startall(1, &request);
    if (rank == 0)
        MPI_Pready_range(0, 3, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    expect("Startall", 1, rank == 0 ? 32 : 0);
}

int main(void)
{
    MPI_Session session;
    MPI_Group group;

    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL,
                               MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Comm_rank(comm, &rank);
    large_counts();
    persistent_collective();
    partitioned();
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    expect("Session_init", 1, 0);
    expect("Session_finalize", 1, 0);
    return 0;
}
#endif
