#ifndef COMMON_CLOCK_H
#define COMMON_CLOCK_H

/* Unix time that does not jump when the system's clock is set. */
double clock_now_s(void);

/* The CPU time that this process has used. */
double clock_cpu_s(void);

#endif
