/* The prolog starts the job's collector and the epilog ends it. slurmd's start
 * sets off the delivery of what a reboot left in the spool.
 */
#include "spank/plugin/flags.h"
#include "spank/plugin/identity.h"
#include "spank/plugin/plugin.h"

void node_announce(spank_t spank, enum jm_role role, const char *config_path)
{
    static struct jm_session session;
    const struct jm_options *options = flags_of_allocation(spank);

    /* The epilog cannot know whether an inner srun had the flag. */
    if (role == JM_ROLE_PROLOG && !flags_or_config_exist(options, config_path))
        return;
    jm_session_init(&session, role);
    session.open.options = *options;
    snprintf(session.open.config_path, sizeof(session.open.config_path), "%s",
             config_path);
    identity_read(spank, &session.open.job);
    /* After a requeue, the epilog is given the next attempt's count. */
    if (role == JM_ROLE_EPILOG)
        session.open.job.restart_count = JM_UNKNOWN;
    jm_session_open(&session);
    if (role == JM_ROLE_EPILOG)
        jm_session_close(&session);
    if (*session.messages)
        slurm_error("%s", session.messages);
}
