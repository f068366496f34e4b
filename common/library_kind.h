/* What a shared library is for, as its file name tells. */
#ifndef COMMON_LIBRARY_KIND_H
#define COMMON_LIBRARY_KIND_H

enum library_kind {
    LIBRARY_OTHER,
    LIBRARY_RUNTIME, /* of a language; it works for whoever called it */
    LIBRARY_MPI,     /* with its transports */
    LIBRARY_OPENMP,
    LIBRARY_WRAPPERS, /* ours, of MPI and of calls on files */
};

enum library_kind library_kind_of(const char *file_name);

#endif
