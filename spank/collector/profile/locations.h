/* The places in code that a job was seen at, on this node. A location is a file
 * and an offset. Its name is found later, by joulemark-symbols, and goes into
 * the part as a record of its own. So no step waits for a name.
 *
 * A name comes with its function's extent. From then on, all offsets in that
 * function share one location, which keeps every table small.
 */
#ifndef SPANK_COLLECTOR_PROFILE_LOCATIONS_H
#define SPANK_COLLECTOR_PROFILE_LOCATIONS_H

#include "common/library_kind.h"
#include "common/records.h"
#include "spank/symbols/protocol.h"

/* These two locations and files exist from the start. All that is past a limit
 * becomes the first.
 */
#define LOCATION_UNKNOWN 0
#define LOCATION_KERNEL 1

struct locations;

/* NULL if memory ran out. */
struct locations *locations_create(void);
void locations_destroy(struct locations *locations);

/* Returns the number of a file that `file->pid` has mapped. */
uint32_t locations_add_file(struct locations *locations,
                            const struct symbols_file *given);
enum library_kind locations_file_kind(const struct locations *locations,
                                      uint32_t file);
void locations_describe_file(const struct locations *locations, uint32_t file,
                             struct symbols_file *description);

/* The location of the function at that offset, and that of its source line. */
uint32_t locations_of_function(struct locations *locations, uint32_t file,
                               uint64_t offset, pid_t pid);
uint32_t locations_of_line(struct locations *locations, uint32_t file,
                           uint64_t offset, pid_t pid);

/* The location that now stands for the whole function of this one. */
uint32_t locations_canonical(const struct locations *locations,
                             uint32_t location);
bool locations_is_named(const struct locations *locations, uint32_t location);

/* What records call the location. Every collector gives it the same id. */
uint64_t locations_id(const struct locations *locations, uint32_t location);

/* How many wait for their names, and how many files have had a location. */
size_t locations_unnamed_count(const struct locations *locations);
size_t locations_used_file_count(const struct locations *locations);

/* Writes the request for the names of the first `count` that wait. */
void locations_write_request(const struct locations *locations, size_t count,
                             struct records *request);

/* Takes the answers to that request, of which any bytes are safe, and adds the
 * records of all `count`. One without an answer keeps only its file's name.
 */
void locations_take_answers(struct locations *locations, size_t count,
                            const struct records *answers,
                            struct records *records);

/* Adds records with only the file's name for those that still wait. */
void locations_add_unnamed(const struct locations *locations,
                           struct records *records);

#endif
