/* What differs between MPI libraries, found at run time. */
#ifndef PMPI_ABI_H
#define PMPI_ABI_H

#include <stdbool.h>

#include "pmpi/base.h"

struct abi_constants {
    word handle_mask; /* the bits of a word that a handle fills */
    word comm_world;
    word comm_null;
    word in_place;
    word no_op;
    int root;
    int cartesian;
    int graph;
};

/* Local queries only. Where a handle is an int, one is written into the low
 * half of a zeroed word.
 */
struct abi_functions {
    int (*type_size)(word type, int64_t *size);
    int (*comm_rank)(word comm, int *rank);
    int (*comm_size)(word comm, int *size);
    int (*comm_remote_size)(word comm, int *size);
    int (*comm_test_inter)(word comm, int *is_inter);
    int (*comm_group)(word comm, word *group);
    int (*comm_remote_group)(word comm, word *group);
    int (*group_size)(word group, int *size);
    int (*group_translate_ranks)(word from, int count, const int *ranks,
                                 word to, int *translated);
    int (*group_free)(word *group);
    int (*win_get_group)(word window, word *group);
    int (*group_rank)(word group, int *rank);
    /* NULL before MPI-4. */
    int (*group_from_session_pset)(word session, const char *name, word *group);
    int (*topo_test)(word comm, int *kind);
    int (*cartdim_get)(word comm, int *dimensions);
    int (*cart_shift)(word comm, int dimension, int distance, int *source,
                      int *destination);
    int (*graph_neighbors_count)(word comm, int rank, int *count);
    int (*dist_graph_neighbors_count)(word comm, int *in, int *out,
                                      int *weighted);
};

struct abi {
    bool known; /* if not, the rest must not be used */
    struct abi_constants is;
    struct abi_functions mpi;
};

INTERNAL struct abi abi;

/* Fills `abi`, once MPI is initialised. */
void abi_detect(void);

ALWAYS_INLINE word abi_handle(word argument)
{
    return argument & abi.is.handle_mask;
}

ALWAYS_INLINE word abi_handle_at(word array, int index)
{
    return abi.is.handle_mask == UINT32_MAX ? ((const uint32_t *)array)[index]
                                            : ((const word *)array)[index];
}

#endif
