/* Makes the names of functions and of automatic phases readable. */
#ifndef COMMON_DEMANGLE_H
#define COMMON_DEMANGLE_H

#include <stddef.h>

/* Copies `name`, with its C++ symbol as the function's qualified name:
 * "_ZN4Grid5solveEi+0x2a" becomes "Grid::solve+0x2a". The demangler is not made
 * for hostile input, so root must not give it another user's.
 */
void demangle_phase(const char *name, char *text, size_t size);

/* The same for a bare symbol. It also drops a version, as in
 * "memcpy@GLIBC_2.14".
 */
void demangle_function(const char *symbol, char *text, size_t size);

#endif
