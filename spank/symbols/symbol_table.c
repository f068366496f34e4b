#include "spank/symbols/symbol_table.h"

#include "common/demangle.h"
#include "common/sorted.h"

struct symbol {
    uint64_t start;
    uint64_t end;
    const char *name;
};

void symbol_table_add(struct symbol_table *table, uint64_t start, uint64_t size,
                      const char *name)
{
    struct symbol symbol = {start, start + size, name};

    if (symbol.end > start && *name)
        array_append(&table->symbols, &symbol, sizeof(symbol), 1);
}

/* Of a function's aliases, the plainest comes last, where a search ends. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;

    if (a->start != b->start)
        return ARRAY_ORDER(a->start, b->start);
    if (strspn(a->name, "_") != strspn(b->name, "_"))
        return ARRAY_ORDER(strspn(b->name, "_"), strspn(a->name, "_"));
    if (strlen(a->name) != strlen(b->name))
        return ARRAY_ORDER(strlen(b->name), strlen(a->name));
    return strcmp(b->name, a->name);
}

void symbol_table_sort(struct symbol_table *table)
{
    array_sort(&table->symbols, sizeof(struct symbol), compare_symbols);
}

void symbol_table_find(const struct symbol_table *table, uint64_t address,
                       struct symbols_answer *answer)
{
    const struct symbol *symbols = table->symbols.items;
    size_t next =
        sorted_count_through(&table->symbols, sizeof(*symbols), address);
    const struct symbol *before = symbols && next ? &symbols[next - 1] : NULL;

    answer->start = before ? before->end : 0;
    answer->end = symbols && next < table->symbols.count ? symbols[next].start
                                                         : UINT64_MAX;
    if (!before || address >= before->end)
        return;
    answer->start = before->start;
    if (before->end < answer->end)
        answer->end = before->end;
    demangle_function(before->name, answer->name.function,
                      sizeof(answer->name.function));
}

void symbol_table_release(struct symbol_table *table)
{
    array_release(&table->symbols);
}
