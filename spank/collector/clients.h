/* The collector's side of jm/control.h. It turns what Slurm's hooks say into
 * calls to the measurement and events of the life cycle.
 */
#ifndef SPANK_COLLECTOR_CLIENTS_H
#define SPANK_COLLECTOR_CLIENTS_H

#include "spank/collector/lifecycle.h"

struct clients;

/* Listens for the clients that later launchers hand over. NULL on failure. */
struct clients *clients_create(const struct context *context,
                               struct lifecycle *lifecycle,
                               struct jm_error *error);
void clients_destroy(struct clients *clients);

/* Takes over `fd`, on which an OPEN is waiting. */
void clients_accept(struct clients *clients, int fd);

#endif
