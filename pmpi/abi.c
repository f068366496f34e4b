#include "pmpi/abi.h"

#include <dlfcn.h>
#include <string.h>

#include "pmpi/chain.h"

/* The largest MPI_MAX_LIBRARY_VERSION_STRING of any ABI. */
#define VERSION_BYTES 8192

struct abi abi;

static const struct abi_constants standard = {
    .handle_mask = UINTPTR_MAX,
    .comm_world = 0x101,
    .comm_null = 0x100,
    .in_place = 1,
    .no_op = 0x3d,
    .root = -4,
    .cartesian = 211,
    .graph = 212,
};

static const struct abi_constants mpich = {
    .handle_mask = UINT32_MAX,
    .comm_world = 0x44000000,
    .comm_null = 0x04000000,
    .in_place = UINTPTR_MAX,
    .no_op = 0x5800000e,
    .root = -3,
    .cartesian = 2,
    .graph = 1,
};

/* Its handles are the addresses of variables. */
static const struct abi_constants open_mpi = {
    .handle_mask = UINTPTR_MAX,
    .in_place = 1,
    .root = -4,
    .cartesian = 1,
    .graph = 2,
};

/* The program may hold its own copy of a library's variable, which then is the
 * one in use.
 */
static word find_variable(const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);

    return (word)(address ? address : chain_find(name));
}

static bool detect_standard(void)
{
    int (*get_version)(int *, int *) = chain_find("PMPI_Abi_get_version");
    int major = -1;
    int minor = -1;

    abi.is = standard;
    return get_version && get_version(&major, &minor) == 0 && major == 1;
}

static bool detect_open_mpi(void)
{
    abi.is = open_mpi;
    abi.is.comm_world = find_variable("ompi_mpi_comm_world");
    if (!abi.is.comm_world)
        return false;
    abi.is.comm_null = find_variable("ompi_mpi_comm_null");
    abi.is.no_op = find_variable("ompi_mpi_op_no_op");
    return true;
}

static bool detect_mpich(void)
{
    static const char *const family[] = {"MPICH", "MVAPICH", "Intel(R) MPI"};
    static char version[VERSION_BYTES];
    int (*get_version)(char *, int *) = chain_find("PMPI_Get_library_version");
    int length;

    abi.is = mpich;
    if (!get_version || get_version(version, &length) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(family); i++) {
        if (strstr(version, family[i]))
            return true;
    }
    return false;
}

static void *need(const char *name, bool *complete)
{
    void *function = chain_find(name);

    if (!function)
        *complete = false;
    return function;
}

/* The PMPI names keep our queries out of other tools' counts. */
static bool find_functions(struct abi_functions *mpi)
{
    bool all = true;

    mpi->type_size = need("PMPI_Type_size_x", &all);
    mpi->comm_rank = need("PMPI_Comm_rank", &all);
    mpi->comm_size = need("PMPI_Comm_size", &all);
    mpi->comm_remote_size = need("PMPI_Comm_remote_size", &all);
    mpi->comm_test_inter = need("PMPI_Comm_test_inter", &all);
    mpi->comm_group = need("PMPI_Comm_group", &all);
    mpi->comm_remote_group = need("PMPI_Comm_remote_group", &all);
    mpi->group_size = need("PMPI_Group_size", &all);
    mpi->group_translate_ranks = need("PMPI_Group_translate_ranks", &all);
    mpi->group_free = need("PMPI_Group_free", &all);
    mpi->win_get_group = need("PMPI_Win_get_group", &all);
    mpi->group_rank = need("PMPI_Group_rank", &all);
    mpi->group_from_session_pset = chain_find("PMPI_Group_from_session_pset");
    mpi->topo_test = need("PMPI_Topo_test", &all);
    mpi->cartdim_get = need("PMPI_Cartdim_get", &all);
    mpi->cart_shift = need("PMPI_Cart_shift", &all);
    mpi->graph_neighbors_count = need("PMPI_Graph_neighbors_count", &all);
    mpi->dist_graph_neighbors_count =
        need("PMPI_Dist_graph_neighbors_count", &all);
    return all;
}

void abi_detect(void)
{
    abi.known = find_functions(&abi.mpi)
                && (detect_standard() || detect_open_mpi() || detect_mpich());
}
