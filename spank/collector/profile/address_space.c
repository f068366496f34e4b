#include "spank/collector/profile/address_space.h"

#include "common/sorted.h"

#define MAPPINGS_MAX 2048
#define ANONYMOUS_PATH "//anon"
#define DELETED_SUFFIX " (deleted)"

const struct mapping *address_space_find(const struct address_space *space,
                                         uint64_t address)
{
    const struct mapping *mapping =
        sorted_floor(&space->mappings, sizeof(*mapping), address);

    return mapping && address < mapping->end ? mapping : NULL;
}

/* Makes that address the start of a mapping, if it lies inside one. */
static void split_at(struct address_space *space, uint64_t address)
{
    struct mapping *whole =
        sorted_floor(&space->mappings, sizeof(*whole), address);
    struct mapping rest;

    if (!whole || whole->start == address || whole->end <= address)
        return;
    rest = *whole;
    rest.offset = mapping_offset(whole, address);
    rest.start = whole->end = address;
    sorted_insert(&space->mappings, sizeof(rest), &rest);
}

void address_space_map(struct address_space *space, struct locations *locations,
                       pid_t pid, const struct ring_map *map)
{
    struct symbols_file file = {map->inode, map->generation, pid, ""};
    struct mapping mapping = {.start = map->start,
                              .end = map->start + map->size,
                              .offset = map->offset};
    char *suffix;

    if (space->mappings.count >= MAPPINGS_MAX)
        return;
    if (strcmp(map->path, ANONYMOUS_PATH) == 0) {
        snprintf(file.path, sizeof(file.path), SYMBOLS_JIT_MAP_PREFIX "%d.map",
                 (int)pid);
        mapping.offset = map->start;
    } else {
        snprintf(file.path, sizeof(file.path), "%s", map->path);
    }
    suffix = strstr(file.path, DELETED_SUFFIX);
    if (suffix && strcmp(suffix, DELETED_SUFFIX) == 0)
        *suffix = '\0';
    mapping.file = locations_add_file(locations, &file);
    mapping.kind = locations_file_kind(locations, mapping.file);
    space->has_mpi |= mapping.kind == LIBRARY_MPI;
    space->has_openmp |= mapping.kind == LIBRARY_OPENMP;
    split_at(space, mapping.start);
    split_at(space, mapping.end);
    sorted_remove(&space->mappings, sizeof(mapping), mapping.start,
                  mapping.end);
    sorted_insert(&space->mappings, sizeof(mapping), &mapping);
}

void address_space_copy(struct address_space *copy,
                        const struct address_space *space)
{
    array_append(&copy->mappings, space->mappings.items, sizeof(struct mapping),
                 space->mappings.count);
    copy->has_mpi = space->has_mpi;
    copy->has_openmp = space->has_openmp;
}

void address_space_release(struct address_space *space)
{
    array_release(&space->mappings);
    *space = (struct address_space){0};
}
