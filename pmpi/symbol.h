/* Names a call site in the program's code, the same in every rank. */
#ifndef PMPI_SYMBOL_H
#define PMPI_SYMBOL_H

#include <stddef.h>

#include "pmpi/base.h"

/* Writes "function+0x2a" with the symbol as it is in the file, or else
 * "file+0x12a". Reads the file, so it is slow. For one thread at a time. Keeps
 * errno.
 */
void symbol_describe(word return_address, char *text, size_t size);

#endif
