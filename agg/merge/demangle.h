/* Makes the name of an automatic phase readable. */
#ifndef AGG_MERGE_DEMANGLE_H
#define AGG_MERGE_DEMANGLE_H

#include <stddef.h>

/* Copies `name`, with its C++ symbol as the function's qualified name:
 * "_ZN4Grid5solveEi+0x2a" becomes "Grid::solve+0x2a". The demangler is not made
 * for hostile input, so root must not give it another user's.
 */
void demangle_phase(const char *name, char *text, size_t size);

#endif
