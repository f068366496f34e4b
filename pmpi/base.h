/* What all of the preloaded library uses. */
#ifndef PMPI_BASE_H
#define PMPI_BASE_H

#include <stdint.h>

/* An argument of an MPI function, whatever its type: none is floating-point or
 * wider than a register. Above an int's own bits, the word holds garbage.
 */
typedef uintptr_t word;

#define EXPORTED __attribute__((visibility("default")))
/* Declared so, another file's variable is reached without the GOT. */
#define INTERNAL extern __attribute__((visibility("hidden")))
/* The other models call into the loader, which may allocate. */
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))
#define HOT static inline __attribute__((always_inline))
/* Kept together, so that they do not evict each other. */
#define FREQUENT __attribute__((hot, aligned(64)))
#define NOT_INLINED __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Spreads any key over the numbers of that many bits. */
HOT unsigned hash_bits(uint64_t key, unsigned bits)
{
    return (uint32_t)key * 0x9e3779b1U >> (32 - bits);
}

#endif
