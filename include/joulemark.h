/* Joulemark's phase API. Build with `pkg-config --cflags --libs joulemark`. */
#ifndef JOULEMARK_H
#define JOULEMARK_H

#ifdef __cplusplus
extern "C" {
#endif

/* Mark the start and the end of a phase of the calling rank. Phases nest, and
 * are reported as "outer/inner". The name is copied. In a job that is not
 * profiled both functions do nothing.
 */
void joulemark_phase_begin(const char *name);
void joulemark_phase_end(const char *name);

#ifdef __cplusplus
}
#endif

#endif
