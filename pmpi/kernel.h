/* What the rank reads from /proc and /sys. */
#ifndef PMPI_KERNEL_H
#define PMPI_KERNEL_H

#include <stdbool.h>
#include <stdint.h>

/* Whether the cycle counter runs at one rate and agrees between CPUs. */
bool kernel_trusts_cycles(void);

/* Returns 0 if it is unknown. */
uint64_t kernel_peak_rss_bytes(void);

#endif
