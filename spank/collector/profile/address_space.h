/* The executable memory of one process. */
#ifndef SPANK_COLLECTOR_PROFILE_ADDRESS_SPACE_H
#define SPANK_COLLECTOR_PROFILE_ADDRESS_SPACE_H

#include "common/array.h"
#include "spank/collector/profile/locations.h"
#include "spank/collector/profile/rings.h"

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint32_t file; /* of the locations */
    enum library_kind kind;
};

/* Starts zeroed. */
struct address_space {
    struct array mappings; /* in order, and without overlaps */
    bool has_mpi;
    bool has_openmp;
};

/* A new mapping replaces what it overlaps. */
void address_space_map(struct address_space *space, struct locations *locations,
                       pid_t pid, const struct ring_map *map);

/* NULL if no code is known at that address. */
const struct mapping *address_space_find(const struct address_space *space,
                                         uint64_t address);

static inline uint64_t mapping_offset(const struct mapping *mapping,
                                      uint64_t address)
{
    return address - mapping->start + mapping->offset;
}

/* `copy` must be empty. */
void address_space_copy(struct address_space *copy,
                        const struct address_space *space);

/* Leaves it empty. */
void address_space_release(struct address_space *space);

#endif
