/* What all of the preloaded library uses. */
#ifndef PMPI_BASE_H
#define PMPI_BASE_H

#include <stdint.h>

/* An argument of an MPI function, whatever its type: none is floating-point or
 * wider than a register. Above an int's own bits, the word holds garbage.
 */
typedef uintptr_t word;

#define EXPORTED __attribute__((visibility("default")))
/* A variable of another file that is declared so is reached without the GOT. */
#define INTERNAL extern __attribute__((visibility("hidden")))
/* The other TLS models call into the loader, which may allocate. */
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
/* The linker keeps these together, so that they do not evict each other from
 * the instruction cache.
 */
#define HOT_FUNCTION __attribute__((hot, aligned(64)))
#define NOT_INLINED __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* Makes the compiler work a value out once, here, and keep it in a register.
 * It would otherwise keep the value's ingredients, which take more registers.
 */
#define COMPUTE_HERE(variable) __asm__("" : "+r"(variable))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Spreads any key over the numbers of that many bits. */
ALWAYS_INLINE unsigned hash_bits(uint64_t key, unsigned bits)
{
    return (uint32_t)key * 0x9e3779b1U >> (32 - bits);
}

#endif
