/* Plays a scene in a child, as a rank of its own, and decodes its segment. */
#ifndef TESTS_UNIT_SCENE_H
#define TESTS_UNIT_SCENE_H

#include "pmpi/call.h"
#include "tests/unit/decoded.h"

/* The calls are named "a", "b" and so on. */
#define CALL_KINDS 8

extern int segment_fd; /* of the last scene */
extern bool cycles_are_trusted;
extern int counter_fd; /* what the handshake brings, or -1 */

/* The test fails unless the child exits with 0. */
const struct decoded *play(void (*scene)(void));

void start_mpi(void);

/* As a wrapper does, with `inside`, if any, for the real call. Sends 8 bytes.
 */
void make_call(unsigned call, void (*inside)(void));

#endif
