/* Reads a part's records one by one, and makes their hostile values safe. */
#ifndef AGG_MERGE_PART_H
#define AGG_MERGE_PART_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "common/array.h"
#include "jm/error.h"
#include "jm/record.h"

#define PART_TEXT_BYTES_MAX 8192

struct part {
    FILE *file;
    off_t size;
    off_t offset;     /* of the next record */
    bool damaged;     /* what follows `offset` is not a whole record */
    bool has_unknown; /* a record type or a field that was skipped */
    bool out_of_memory;
    struct array buffer;
    struct jm_gathering gathering; /* part_next() applies it to the rows */
};

/* Valid until the next one is read. The rows are aligned, have the size that
 * this release knows, and may be changed. Those that are text are followed by a
 * NUL.
 */
struct part_record {
    enum jm_record_type type;
    void *rows;
    size_t row_size;
    size_t count;
};

/* The file may be compressed with gzip. On failure `cause` is a clause without
 * the path. */
int part_open(struct part *part, const char *path, struct jm_error *cause);
void part_close(struct part *part);

/* Gives the next record of a known type, or false after the last whole one. */
bool part_next(struct part *part, struct part_record *record);

/* Goes back to an earlier value of `offset`. */
void part_seek(struct part *part, off_t offset);

bool part_opens_scope(enum jm_record_type type);

/* Takes the next string, as UTF-8, off a record of text; NULL at its end. */
char *part_take_text(struct part_record *record);

/* Takes the next pair off an ATTRIBUTES record. */
bool part_take_attribute(struct part_record *record, const char **key,
                         const char **value);

/* Terminates a buffer, and replaces what is not UTF-8 by '?'. */
char *part_clean_text(char *text, size_t size);

/* Each gives "missing" for what is negative or beyond belief. */
double part_amount(double value);
int64_t part_count(uint64_t value);
int32_t part_id(int32_t value);
int64_t part_decimal(const char *text);
enum jm_quality part_quality(uint32_t quality, double value);

#endif
