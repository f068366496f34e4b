#include "common/library_kind.h"

#include <fnmatch.h>

#include "jm/error.h"

static const struct {
    const char *pattern;
    enum library_kind kind;
} libraries[] = {
    {"libc.so*", LIBRARY_RUNTIME},
    {"libc-2.*", LIBRARY_RUNTIME},
    {"libpthread[.-]*", LIBRARY_RUNTIME},
    {"ld-musl-*", LIBRARY_RUNTIME},
    {"libgfortran*", LIBRARY_RUNTIME},
    {"libstdc++*", LIBRARY_RUNTIME},
    {"libgcc_s*", LIBRARY_RUNTIME},
    {"libgomp[.-]*", LIBRARY_OPENMP},
    {"libomp[.-]*", LIBRARY_OPENMP},
    {"libiomp5*", LIBRARY_OPENMP},
    {"libnvomp*", LIBRARY_OPENMP},
    {"libcraymp*", LIBRARY_OPENMP},
    {"libmpi[._]*", LIBRARY_MPI},
    {"libmpich*", LIBRARY_MPI},
    {"libmpifort*", LIBRARY_MPI},
    {"libopen-pal*", LIBRARY_MPI},
    {"libopen-rte*", LIBRARY_MPI},
    {"libevent_core*", LIBRARY_MPI}, /* Open MPI polls its sockets with it */
    {"libevent_pthreads*", LIBRARY_MPI},
    {"mca_*.so", LIBRARY_MPI},
    {"libmca_common*", LIBRARY_MPI},
    {"libpmi*", LIBRARY_MPI},
    {"libuc[cmpst][._]*", LIBRARY_MPI},
    {"libfabric*", LIBRARY_MPI},
    {"lib*-fi.so", LIBRARY_MPI},
    {"libpsm*", LIBRARY_MPI},
    {"libibverbs*", LIBRARY_MPI},
    {"libmlx5*", LIBRARY_MPI},
    {"libcxi*", LIBRARY_MPI},
    {"libhcoll*", LIBRARY_MPI},
    {"libjoulemark-pmpi*", LIBRARY_WRAPPERS},
};

enum library_kind library_kind_of(const char *file_name)
{
    for (size_t i = 0; i < JM_COUNT(libraries); i++)
        if (fnmatch(libraries[i].pattern, file_name, 0) == 0)
            return libraries[i].kind;
    return LIBRARY_OTHER;
}
