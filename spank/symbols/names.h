#ifndef SPANK_SYMBOLS_NAMES_H
#define SPANK_SYMBOLS_NAMES_H

#include "spank/symbols/protocol.h"

/* Writes the answers for one file to standard output. */
void names_answer(const struct symbols_batch *batch,
                  const struct symbols_question *questions);

#endif
