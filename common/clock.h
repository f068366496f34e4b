#ifndef COMMON_CLOCK_H
#define COMMON_CLOCK_H

/* Unix time that does not jump when the system's clock is set. */
double clock_now_s(void);

/* That time is the monotonic clock plus this base. A process that goes on with
 * another's measurements, since the same boot, must take over its base.
 */
double clock_base_time_s(void);
void clock_set_base_time(double time_s);

/* The CPU time that this process has used. */
double clock_cpu_s(void);

#endif
