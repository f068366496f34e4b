#ifndef SPANK_SYMBOLS_UNWIND_H
#define SPANK_SYMBOLS_UNWIND_H

#include "spank/symbols/protocol.h"

/* Writes the answers for one stack's frames to standard output. */
void unwind_answer(const struct symbols_stack *stack,
                   const struct symbols_mapping *mappings);

#endif
