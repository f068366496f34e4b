/* Functions by address. libdw's own lookup goes through all symbols each time,
 * and takes the nearest one even where the address lies beyond its end.
 */
#ifndef SPANK_SYMBOLS_SYMBOL_TABLE_H
#define SPANK_SYMBOLS_SYMBOL_TABLE_H

#include "common/array.h"
#include "spank/symbols/protocol.h"

/* Starts zeroed. */
struct symbol_table {
    struct array symbols;
};

/* `name` must outlive the table. A symbol without a size is left out. */
void symbol_table_add(struct symbol_table *table, uint64_t start, uint64_t size,
                      const char *name);

/* Call once, after the last symbol was added. */
void symbol_table_sort(struct symbol_table *table);

/* Sets the answer's function, and its start and end as addresses. Between two
 * functions, the name stays empty and the extent is that of the gap.
 */
void symbol_table_find(const struct symbol_table *table, uint64_t address,
                       struct symbols_answer *answer);

void symbol_table_release(struct symbol_table *table);

#endif
