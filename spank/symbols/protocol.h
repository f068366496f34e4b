/* What the collector asks of joulemark-symbols, and what it answers.
 *
 * That program is the only one that parses a job's binaries. It runs as the
 * job's user, under limits. It reads a request from standard input, which is a
 * file, and writes a struct symbols_answer for all that it finds. The user can
 * tamper with it, so the collector trusts no answer.
 *
 *   names   The request is any number of struct symbols_batch, each followed by
 *           its questions.
 *   stacks  The request is any number of struct symbols_stack, each followed by
 *           its mappings. A stack's frames are answered from the innermost on.
 */
#ifndef SPANK_SYMBOLS_PROTOCOL_H
#define SPANK_SYMBOLS_PROTOCOL_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/types.h>

#include "common/records.h"
#include "jm/stack_copy.h"

#define SYMBOLS_FRAMES_MAX 64

/* Where a just-in-time compiler lists the functions that it has made. An offset
 * in such a file is an address, and its inode is given as 0.
 */
#define SYMBOLS_JIT_MAP_PREFIX "/tmp/perf-"

struct symbols_file {
    uint64_t inode;
    uint64_t generation;
    pid_t pid; /* has had it mapped, and the path is as that process sees it */
    char path[1020];
};

struct symbols_batch {
    struct symbols_file file;
    uint64_t question_count;
};

struct symbols_question {
    uint64_t offset;
    uint32_t number; /* comes back in the answer */
    uint32_t file;   /* for the collector's own use */
    uint64_t wants_line;
};

struct symbols_stack {
    uint32_t number; /* comes back in each frame's answer */
    uint32_t mapping_count;
    struct jm_stack_copy copy;
};

struct symbols_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    struct symbols_file file;
};

/* Text is empty, and the line is 0, where they are unknown. */
struct symbols_name {
    char function[256];
    char source[252];
    int32_t line;
};

struct symbols_answer {
    uint32_t number;
    char object[68]; /* of a frame */
    /* The offsets that all have this function, or all have none. */
    uint64_t start;
    uint64_t end;
    struct symbols_name name;
};

static inline bool symbols_is_jit_map(const char *path, uint64_t inode)
{
    return inode == 0
           && strncmp(path, SYMBOLS_JIT_MAP_PREFIX,
                      strlen(SYMBOLS_JIT_MAP_PREFIX))
                  == 0;
}

/* Adds the four texts that describe a place in a part: see JM_RECORD_LOCATIONS.
 * `name` may be NULL, and its texts need not be terminated.
 */
static inline void symbols_write_name(const char *object,
                                      const struct symbols_name *name,
                                      struct records *text)
{
    static const struct symbols_name unknown;
    char all[2 * sizeof(*name)];
    int size;

    if (!name)
        name = &unknown;
    size = snprintf(all, sizeof(all), "%.255s%c%.*s%c%.*s%c%d", object, 0,
                    (int)sizeof(name->function) - 1, name->function, 0,
                    (int)sizeof(name->source) - 1, name->source, 0, name->line);
    records_add_bytes(text, all, (size_t)size + 1);
}

#endif
