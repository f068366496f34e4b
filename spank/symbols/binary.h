/* A program or library of the job, as libdw reads it. */
#ifndef SPANK_SYMBOLS_BINARY_H
#define SPANK_SYMBOLS_BINARY_H

#include <elfutils/libdwfl.h>
#include <limits.h>

#include "spank/symbols/symbol_table.h"

/* Returns a session that also finds separate debug files, or NULL. */
Dwfl *binary_begin_session(void);

/* Opens a regular file as its process sees it, or else as we do. Returns -1 if
 * it is gone, or if another file has taken its place. `path` gets the way by
 * which it was found.
 */
int binary_open(const struct symbols_file *file, char path[PATH_MAX]);

/* Adds the file to the session, so that the byte at `offset` has `address`.
 * With an address of 0, the file stays where it was linked. NULL on failure.
 */
Dwfl_Module *binary_report(Dwfl *session, const struct symbols_file *file,
                           uint64_t offset, uint64_t address);

/* The address of an offset in the file, or 0 if that is not in its code. */
uint64_t binary_address(Dwfl_Module *module, uint64_t offset);

/* Fills an empty table with the module's functions. */
void binary_read_symbols(Dwfl_Module *module, struct symbol_table *table);

/* Sets the source file and the line, if there is debug information. */
void binary_find_line(Dwfl_Module *module, uint64_t address,
                      struct symbols_name *name);

#endif
