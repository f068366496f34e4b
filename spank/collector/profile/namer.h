/* Runs joulemark-symbols in the background, as the job's user, for the
 * locations that have no name yet and for copies of stacks.
 */
#ifndef SPANK_COLLECTOR_PROFILE_NAMER_H
#define SPANK_COLLECTOR_PROFILE_NAMER_H

#include "spank/collector/profile/address_space.h"
#include "spank/collector/spool/job.h"

struct namer;

/* What it finds is added to `log`. That and `job` must outlive the result,
 * which is NULL if memory ran out.
 */
struct namer *namer_create(const struct job *job, struct records *log);
void namer_destroy(struct namer *namer);

struct locations *namer_locations(const struct namer *namer);

/* Has a stack unwound. `space` is that of its process. With a `copy` of NULL,
 * the stack is that of the living process.
 */
void namer_add_stack(struct namer *namer, struct jm_stack row,
                     const struct jm_stack_copy *copy,
                     const struct address_space *space);

/* Says that a process has gone on since its last stack. */
void namer_withdraw_stack(struct namer *namer, struct jm_stack row);

/* Whether any stack has yet to be unwound. */
bool namer_has_stacks(const struct namer *namer);

/* Call before each wait. Returns whether it has added to the log. */
bool namer_advance(struct namer *namer);

/* Hurries the names of all that is known at `since_time_s`. Returns whether
 * they are there, or have been waited for long enough.
 */
bool namer_await(struct namer *namer, double since_time_s);

#endif
