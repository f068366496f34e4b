#include "agg/analysis/efficiency.h"

#include <math.h>

double efficiency_communication_s(const struct report_rank *rank)
{
    return rank->mpi_s - (isnan(rank->mpi_setup_s) ? 0 : rank->mpi_setup_s);
}

double efficiency_active_s(const struct report_rank *rank)
{
    return rank->compute_s + efficiency_communication_s(rank);
}

double efficiency_time_share(const struct report_job *job, double time_s)
{
    return time_s / (job->compute_s + job->mpi_s);
}

double efficiency_call_s(const struct report_call *call)
{
    return call->time_s - fmax(call->helper_s, 0);
}

struct efficiency efficiency_of(const struct world *worlds, size_t count)
{
    double useful_s = 0, busiest_s = 0, available_s = 0;

    for (const struct world *world = worlds; world < worlds + count; world++) {
        double most_s = 0, elapsed_s = 0;

        if (world->lacks_ranks)
            return (struct efficiency){NAN, NAN, NAN};
        for (size_t i = 0; i < world->count; i++) {
            useful_s += world->ranks[i]->compute_s;
            most_s = fmax(most_s, world->ranks[i]->compute_s);
            elapsed_s = fmax(elapsed_s, efficiency_active_s(world->ranks[i]));
        }
        busiest_s += most_s * (double)world->count;
        available_s += elapsed_s * (double)world->count;
    }
    return (struct efficiency){.parallel = useful_s / available_s,
                               .load_balance = useful_s / busiest_s,
                               .communication = busiest_s / available_s};
}
