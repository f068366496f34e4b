/* The library is loaded into programs that run on any C library: glibc from
 * 2.17 on, or musl. So it is linked against none (see Makefile.inc), and its
 * symbols have no versions. It may use only functions that all of those export
 * under the same name. tests/suites/binaries.bats has the list.
 *
 * Each file of the library is compiled with this header in front of it.
 */
#ifndef PMPI_LIBC_H
#define PMPI_LIBC_H

/* Fortified calls go to functions that only glibc has. */
#undef _FORTIFY_SOURCE

#include <stdint.h>

/* As pthread_atfork() with a handler for the child alone. */
int libc_at_fork(void (*in_child)(void));

/* Reads a decimal number after any blanks, and moves `text` past it. It stands
 * in for strtoull(), which has another symbol from glibc 2.38 on.
 */
uint64_t libc_read_decimal(const char **text);

/* The part of a path after its last slash. */
const char *libc_file_name(const char *path);

#endif
