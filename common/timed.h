/* Work that a file system or a name service can hold up for good. */
#ifndef COMMON_TIMED_H
#define COMMON_TIMED_H

/* Calls `work` in a thread, and waits for it for at most `timeout_s`. After a
 * failure the thread may still be running: do not touch what it uses, and end
 * the process soon.
 */
int timed_run(void *(*work)(void *context), void *context, int timeout_s);

#endif
