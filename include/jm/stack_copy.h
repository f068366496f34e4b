/* A thread's registers and the top of its stack, from which its calls can be
 * unwound later and elsewhere.
 */
#ifndef JM_STACK_COPY_H
#define JM_STACK_COPY_H

#include <stdint.h>

/* The registers are numbered as in DWARF. */
#if defined __x86_64__
#define JM_STACK_REGISTERS 17
#define JM_STACK_POINTER 7
#else
#define JM_STACK_REGISTERS 32
#define JM_STACK_POINTER 31
#endif

#define JM_STACK_BYTES 131072

struct jm_stack_copy {
    uint64_t size; /* of `bytes`; written last, and 0 if there is no copy */
    uint64_t program_counter;
    uint64_t registers[JM_STACK_REGISTERS];
    unsigned char bytes[JM_STACK_BYTES]; /* from the stack pointer upwards */
};

#endif
