/* Every dataset of the report. Names and enum values are released for good:
 * add to them, and never change one.
 */
#include "agg/report/columns.h"

#include "jm/error.h"

#define ENUM_OF(names, missing)                                                \
    {                                                                          \
        names, JM_COUNT(names), missing                                        \
    }

static const char *const state_names[] = {
    "UNKNOWN", "RUNNING",       "COMPLETED", "FAILED",   "CANCELLED",
    "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "REQUEUED", "PREEMPTED"};
static const char *const quality_names[] = {"measured", "scaled", "estimated",
                                            "missing"};
#define AS_NAME(id, name, ...) #name,
static const char *const kind_names[] = {JM_METER_KINDS(AS_NAME)};
static const char *const origin_names[] = {"marked", "automatic"};
static const char *const method_names[] = {"none", "mbm", "socket_share",
                                           "core_events"};

static const struct column_enum states =
    ENUM_OF(state_names, REPORT_STATE_UNKNOWN);
static const struct column_enum qualities =
    ENUM_OF(quality_names, JM_QUALITY_MISSING);
static const struct column_enum domains = ENUM_OF(jm_domain_names, JM_NONE);
static const struct column_enum kinds = ENUM_OF(kind_names, JM_NONE);
static const struct column_enum origins = ENUM_OF(origin_names, JM_NONE);
static const struct column_enum methods =
    ENUM_OF(method_names, REPORT_BANDWIDTH_NONE);

/* ROW is the struct of the table at hand. A field's type follows from it. */
// clang-format off
#define TYPE_OF(field) _Generic(((ROW *)0)->field, \
    int32_t: COLUMN_INT32, int64_t: COLUMN_INT64, float: COLUMN_FLOAT, \
    double: COLUMN_DOUBLE, bool: COLUMN_BOOL, const char *: COLUMN_TEXT)
// clang-format on

/* NAMED and QUANTITY take more fields of struct column after a description. */
#define AT(dataset, field, ...)                                                \
    {                                                                          \
        .name = (dataset), .offset = offsetof(ROW, field), __VA_ARGS__         \
    }
#define NAMED(dataset, field, unit, ...)                                       \
    AT(dataset, field, .type = TYPE_OF(field), .units = (unit),                \
       .description = __VA_ARGS__)
#define NAMED_ENUM(dataset, field, names, text)                                \
    AT(dataset, field, .type = COLUMN_ENUM, .values = &(names),                \
       .description = (text))
#define QUANTITY(field, unit, ...) NAMED(#field, field, unit, __VA_ARGS__)
#define UNIX_TIME(field, text) QUANTITY(field, "s", text, .is_unix_time = true)
#define PLAIN(field, text) NAMED(#field, field, NULL, text)
#define ENUM(field, names, text) NAMED_ENUM(#field, field, names, text)
#define LINK(field, table, text)                                               \
    AT(#field, field, .type = COLUMN_ROW, .target = (table),                   \
       .description = (text))
#define OPTIONAL_LINK(field, table, text)                                      \
    AT(#field, field, .type = COLUMN_OPTIONAL_ROW, .target = (table),          \
       .description = (text))
#define QUALITY(field) .quality_offset = offsetof(ROW, field)
#define METRIC(id, field, unit, heading, text, ...)                            \
    QUANTITY(field, unit, text, .label = (heading)),

#define ROW struct report_job
static const struct column job_columns[] = {
    PLAIN(job_id, "Slurm's job id"),
    QUANTITY(restart_count, "1", "How often the job was requeued before"),
    PLAIN(array_job_id, "Id of the job's array"),
    PLAIN(array_task_id, "Index in the job's array"),
    PLAIN(uid, "The owner's user id"),
    PLAIN(cluster, "Slurm's cluster name"),
    PLAIN(name, "The job's name"),
    PLAIN(user, "The owner's name"),
    PLAIN(account, "Slurm account"),
    PLAIN(partition, "Slurm partition"),
    PLAIN(work_dir, "Working directory"),
    PLAIN(command, "Command line of the batch step or the first step"),
    PLAIN(node_list, "The allocation, as a host list"),
    PLAIN(sysroot, "What stood for / when sensors were read"),
    QUANTITY(node_count, "1", "Nodes, with those that left no part"),
    UNIX_TIME(submit_time_s, "Unix time of the submission"),
    UNIX_TIME(start_time_s, "Unix time of the start"),
    UNIX_TIME(end_time_s, "Unix time of the end, or when last seen"),
    QUANTITY(elapsed_s, "s", "Wall time"),
    NAMED_ENUM("state", ending.state, states, "How it ended"),
    NAMED("exit_code", ending.exit_code, NULL, "Exit status, if it exited"),
    NAMED("signal", ending.signal, NULL, "The signal that killed it"),
    OPTIONAL_LINK(failed_rank_row, REPORT_RANKS, "The rank that failed first"),
    PLAIN(complete, "Whether all data arrived; if not, see /notes"),
    NAMED("energy_j", energy.joules, "J", "Energy charged to the job"),
    NAMED_ENUM("energy_quality", energy.quality, qualities,
               "How energy_j was obtained"),
    NAMED("energy_partial", energy.partial, NULL,
          "Whether some nodes, meters or time went unmeasured"),
    PLAIN(energy_covers, "The meter domains that energy_j adds up"),
    QUANTITY(outside_steps_j, "J", "The part of energy_j that no step has"),
    QUANTITY(mpi_energy_j, "J", "The part of energy_j spent in MPI"),
    QUANTITY(shared_node_count, "1", "Nodes that also had other jobs"),
    QUANTITY(price_per_kwh, "/job/currency per kWh", "The site's tariff"),
    PLAIN(currency, "The tariff's currency"),
    QUANTITY(pue, "1", "The site's power usage effectiveness"),
    QUANTITY(co2_kg_per_kwh, "kg/kWh", "The grid's carbon intensity"),
    QUANTITY(cost, "/job/currency", "Price of energy_j, times pue if given"),
    QUANTITY(co2_kg, "kg", "CO2 of energy_j, times pue if given"),
    PLAIN(charge, "The site's policy: node or share"),
    QUANTITY(node_charge_j, "J", "What energy_j is under charge = node"),
    QUANTITY(share_charge_j, "J", "What energy_j is under charge = share"),
    PLAIN(qos, "Slurm's quality of service"),
    PLAIN(wckey, "Slurm's workload characterization key"),
    QUANTITY(allocated_cpus, "1", "CPUs that Slurm had allocated at the end"),
    QUANTITY(allocated_gpus, "1", "GPUs that Slurm had allocated at the end"),
    QUANTITY(suspended_s, "s", "Time for which Slurm had the job suspended"),
    QUANTITY(run_s, "s", "Slurm's run time, which leaves out suspended_s"),
    UNIX_TIME(resize_time_s, "Unix time at which it last gave up nodes"),
    QUANTITY(cpu_s, "s", "CPU time of all ranks and their launchers"),
    QUANTITY(compute_s, "s", "Time outside MPI, of all ranks"),
    QUANTITY(mpi_s, "s", "Time in MPI, of all ranks"),
    QUANTITY(overhead_s, "s", "The profiler's estimated cost to all ranks"),
    QUANTITY(thread_efficiency, "1",
             "Share of OpenMP threads' time that was work"),
    QUANTITY(time_limit_s, "s", "The job's time limit"),
    QUANTITY(memory_request_bytes, "B", "Memory requested for one node"),
    QUANTITY(cpu_request, "1", "CPUs requested"),
    QUANTITY(gpu_request, "1", "GPUs requested"),
    PLAIN(whole_nodes, "Whether it had all of its nodes' CPUs or memory"),
};
#undef ROW

#define ROW struct report_node
static const struct column node_columns[] = {
    PLAIN(name, "The node's name"),
    PLAIN(cpu_model, "Processor model"),
    QUANTITY(allocated_cpus, "1", "CPUs allocated to the job"),
    QUANTITY(memory_limit_bytes, "B", "The job's memory limit"),
    QUANTITY(peak_bandwidth_bytes_per_s, "B/s",
             "Peak DRAM bandwidth of one socket, as the site states it"),
    QUANTITY(peak_flops_per_s, "1/s",
             "Peak FLOP rate of one socket, as the site states it"),
    QUANTITY(rank_count, "1", "Its rows in /ranks"),
    UNIX_TIME(start_time_s, "Unix time of the start"),
    UNIX_TIME(end_time_s, "Unix time of the end, or when last seen"),
    QUANTITY(watched_s, "s", "Time for which a collector ran",
             .label = "Watched"),
    QUANTITY(interval_s, "s", "Sampling interval"),
    QUANTITY(collector_cpu_s, "s", "The collector's own CPU time"),
    PLAIN(complete, "Whether all of the node's data arrived"),
    NAMED("energy_j", energy.joules, "J", "Energy charged to the job",
          .label = "Energy", QUALITY(energy.quality)),
    NAMED_ENUM("energy_quality", energy.quality, qualities,
               "How energy_j was obtained"),
    NAMED("energy_partial", energy.partial, NULL,
          "Whether some nodes, meters or time went unmeasured"),
    QUANTITY(total_cpus, "1", "CPUs that Slurm has on the node"),
    QUANTITY(least_power_w, "W", "Lowest power of the meters in energy_j"),
    QUANTITY(shared_s, "s", "Time for which other jobs were on the node",
             .label = "Shared"),
    QUANTITY(job_memory_peak_bytes, "B",
             "The job's peak of anonymous and shared memory",
             .label = "The job's memory"),
    JM_NODE_METRICS(METRIC)};
#undef ROW

#define ROW struct report_step
static const struct column step_columns[] = {
    PLAIN(step, "Step id; -2 is batch, -3 is interactive"),
    PLAIN(command, "Command line, quoted as for a shell"),
    PLAIN(program, "The program that used most CPU time"),
    PLAIN(program_build, "That program's file, with its size and date"),
    PLAIN(mpi_library, "That program's MPI library"),
    QUANTITY(node_count, "1", "Nodes that it ran on"),
    QUANTITY(nodes_seen, "1", "Nodes whose parts have it"),
    QUANTITY(task_count, "1", "Tasks that were launched"),
    QUANTITY(rank_count, "1", "Its rows in /ranks"),
    UNIX_TIME(start_time_s, "Unix time of the start"),
    UNIX_TIME(end_time_s, "Unix time of the end, or when last seen"),
    QUANTITY(elapsed_s, "s", "Wall time"),
    NAMED_ENUM("state", ending.state, states, "How it ended"),
    NAMED("exit_code", ending.exit_code, NULL, "Exit status, if it exited"),
    NAMED("signal", ending.signal, NULL, "The signal that killed it"),
    QUANTITY(cpu_s, "s", "CPU time of its ranks"),
    QUANTITY(energy_j, "J", "Share of the job's energy",
             QUALITY(energy_quality)),
    QUANTITY(mpi_energy_j, "J", "The part of energy_j spent in MPI"),
    ENUM(energy_quality, qualities, "How energy_j was obtained"),
};
#undef ROW

#define ROW struct report_world
static const struct column world_columns[] = {
    PLAIN(name, "The launcher's name for it"),
    QUANTITY(size, "1", "Ranks that it had"),
    QUANTITY(rank_count, "1", "Its rows in /ranks"),
};
#undef ROW

#define ROW struct report_binding
static const struct column binding_columns[] = {
    PLAIN(cpu_list, "CPUs, as in 0-3,8"),
};
#undef ROW

#define ROW struct report_phase
static const struct column phase_columns[] = {
    PLAIN(path, "Name, nested as outer/inner"),
    OPTIONAL_LINK(parent_row, REPORT_PHASES, "Row of /phases that contains it"),
    ENUM(origin, origins, "What delimits it"),
    QUANTITY(rank_count, "1", "Ranks that have it"),
    QUANTITY(count, "1", "Visits"),
    QUANTITY(time_s, "s", "Time, with inner phases"),
    QUANTITY(time_min_s, "s", "Least time of one rank"),
    QUANTITY(time_max_s, "s", "Most time of one rank"),
    LINK(slowest_rank_row, REPORT_RANKS, "Row of /ranks with time_max_s"),
    QUANTITY(mpi_s, "s", "Time in MPI, with inner phases"),
    QUANTITY(energy_j, "J", "Share of the job's energy"),
    QUANTITY(mpi_energy_j, "J", "The part of energy_j spent in MPI"),
    ENUM(energy_quality, qualities, "How energy_j was obtained"),
    QUANTITY(mem_bytes, "B", "DRAM traffic, with inner phases"),
    ENUM(mem_quality, qualities, "How mem_bytes was obtained"),
};
#undef ROW

#define ROW struct report_call
static const struct column call_columns[] = {
    PLAIN(name, "The function"),
    PLAIN(synchronises, "Whether no rank leaves before all have entered"),
    PLAIN(setup, "Whether it starts or ends MPI"),
    QUANTITY(rank_count, "1", "Ranks that called it"),
    QUANTITY(count, "1", "Calls"),
    QUANTITY(bytes, "B", "Bytes sent"),
    QUANTITY(time_s, "s", "Time in it"),
    QUANTITY(time_max_s, "s", "Most time of one rank"),
    ENUM(time_quality, qualities, "How time_s was obtained"),
    QUANTITY(wait_s, "s", "Estimated part of time_s spent on the last rank"),
    QUANTITY(helper_s, "s", "The part of time_s in helper threads"),
};
#undef ROW

#define ROW struct report_event
static const struct column event_columns[] = {
    PLAIN(name, "The event"),
    PLAIN(unit, "Unit of its values"),
    QUANTITY(value, "/events/unit", "What was counted"),
    ENUM(quality, qualities, "How value was obtained"),
};
#undef ROW

#define ROW struct report_note
static const struct column note_columns[] = {
    PLAIN(topic, "What it is about"),
    PLAIN(cause, "What happened"),
    PLAIN(remedy, "What would fix it"),
    OPTIONAL_LINK(node_row, REPORT_NODES,
                  "First row of /nodes that it concerns"),
    QUANTITY(node_count, "1", "Nodes that it concerns"),
};
#undef ROW

#define ROW struct report_energy_point
static const struct column energy_point_columns[] = {
    QUANTITY(elapsed_s, "s", "Time since the job's start_time_s"),
    QUANTITY(energy_j, "J", "Energy charged to the job until then"),
};
#undef ROW

#define ROW struct report_rank
static const struct column rank_columns[] = {
    LINK(node_row, REPORT_NODES, "Row of /nodes"),
    PLAIN(step, "Step id; -2 is batch, -3 is interactive"),
    PLAIN(rank, "Rank in MPI_COMM_WORLD, else the task id"),
    OPTIONAL_LINK(world_row, REPORT_WORLDS, "Row of /worlds; -1 without MPI"),
    PLAIN(task, "Id of the task that it is or descends from"),
    PLAIN(pid, "Process id"),
    PLAIN(package, "The one package that it was bound to"),
    OPTIONAL_LINK(binding_row, REPORT_BINDINGS, "Row of /bindings"),
    UNIX_TIME(start_time_s,
              "Unix time of MPI_Init, its first phase or its start"),
    QUANTITY(elapsed_s, "s", "Wall time"),
    QUANTITY(compute_s, "s", "Wall time outside MPI", .label = "Compute"),
    QUANTITY(mpi_s, "s", "Time in MPI", .label = "MPI"),
    QUANTITY(mpi_setup_s, "s", "The part of mpi_s that starts and ends MPI"),
    QUANTITY(wait_s, "s", "Estimated part of mpi_s spent on the last rank",
             .label = "Waiting", .is_estimate = true),
    QUANTITY(on_cpu_s, "s",
             "Time that its main thread ran, from MPI_Init to MPI_Finalize"),
    QUANTITY(cpu_wait_s, "s", "Time that it was then ready but had no CPU",
             .label = "Without a CPU"),
    QUANTITY(cpu_s, "s", "CPU time, with threads and children",
             .label = "CPU time"),
    QUANTITY(overhead_s, "s", "The profiler's estimated cost",
             .is_estimate = true),
    QUANTITY(peak_rss_bytes, "B", "Peak resident memory", .label = "Memory"),
    QUANTITY(mem_bw_bytes_per_s, "B/s", "Mean DRAM bandwidth",
             .label = "Bandwidth", QUALITY(mem_bw_quality)),
    ENUM(mem_bw_quality, qualities, "How mem_bw_bytes_per_s was obtained"),
    ENUM(mem_bw_method, methods, "Where its DRAM traffic comes from"),
    QUANTITY(mem_bytes, "B", "DRAM traffic"),
    QUANTITY(clock_hz, "Hz", "User-mode cycles per second of CPU time",
             .label = "Clock"),
    QUANTITY(ipc, "1", "Instructions per cycle", .label = "IPC"),
    QUANTITY(flops_per_s, "1/s", "Mean rate of floating-point operations"),
    QUANTITY(energy_j, "J", "Share of the job's energy", .label = "Energy",
             QUALITY(energy_quality)),
    QUANTITY(mpi_energy_j, "J", "The part of energy_j spent in MPI"),
    ENUM(energy_quality, qualities, "How energy_j was obtained"),
    NAMED_ENUM("state", ending.state, states, "How it ended"),
    NAMED("exit_code", ending.exit_code, NULL, "Exit status, if it exited"),
    NAMED("signal", ending.signal, NULL, "The signal that killed it"),
    OPTIONAL_LINK(last_call_row, REPORT_CALLS,
                  "Row of /calls that it last entered"),
    OPTIONAL_LINK(last_phase_row, REPORT_PHASES,
                  "Row of /phases where it was last seen"),
    PLAIN(last_peer, "Peer of its last call"),
    QUANTITY(in_call_s, "s", "Time in its last call, if that never returned"),
    QUANTITY(collective_count, "1", "Collectives entered"),
    PLAIN(finalized, "Whether it called MPI_Finalize"),
    PLAIN(table_full, "Whether some data went to an 'other' row"),
    PLAIN(unbalanced_phases, "Whether a phase's end did not match its begin"),
    QUANTITY(sampled_s, "s", "CPU time that its samples stand for"),
    QUANTITY(team_size, "1", "Its OpenMP threads, if there were several"),
    QUANTITY(thread_efficiency, "1", "Share of their time that was work"),
    PLAIN(stack, "Its stack in /frames"),
    PLAIN(stack_signal, "The signal at which that was taken; -1 in a hang"),
    PLAIN(ended_as_hung, "Whether --joulemark-hang ended it"),
    JM_RANK_METRICS(METRIC)};
#undef ROW

#define ROW struct report_cpu
static const struct column cpu_columns[] = {
    LINK(node_row, REPORT_NODES, "Row of /nodes"),
    PLAIN(cpu, "The kernel's CPU number"),
    PLAIN(package, "Its package"),
    PLAIN(core, "Its core"),
    PLAIN(used_by_job, "Whether a task of the job was allowed on it"),
    QUANTITY(busy_s, "s", "Time busy, for whichever job"),
};
#undef ROW

#define ROW struct report_cpu_counter
static const struct column cpu_counter_columns[] = {
    LINK(node_row, REPORT_NODES, "Row of /nodes"),
    PLAIN(step, "Step id; -2 is batch, -3 is interactive"),
    PLAIN(cpu, "The kernel's CPU number"),
    LINK(event_row, REPORT_EVENTS, "Row of /events"),
    QUANTITY(value, "/events/unit", "What was counted"),
    ENUM(quality, qualities, "How value was obtained"),
    QUANTITY(coverage, "1", "Share of the time that it was counting"),
};
#undef ROW

#define ROW struct report_gpu
static const struct column gpu_columns[] = {
    LINK(node_row, REPORT_NODES, "Row of /nodes"),
    PLAIN(index, "Its number on the node, as Slurm counts"),
    PLAIN(model, "The product's name"),
    PLAIN(uuid, "The driver's unique id for it"),
    PLAIN(pci_address, "Its address on the PCI bus"),
    PLAIN(ranks, "The ranks that were seen on it, as in 0-3,8"),
    QUANTITY(measured_s, "s", "Time that utilization covers"),
    QUANTITY(utilization, "share", "Share of the time in which a kernel ran"),
    QUANTITY(sm_activity, "share",
             "Mean share of the multiprocessors that had work"),
    QUANTITY(tensor_activity, "share",
             "Share of the time in which tensor cores ran"),
    QUANTITY(memory_peak_bytes, "B", "Most memory in use at one sample"),
    QUANTITY(memory_total_bytes, "B", "Size of its memory"),
    QUANTITY(power_w, "W", "Mean power of the whole GPU"),
    QUANTITY(energy_j, "J", "The job's share of its energy",
             QUALITY(energy_quality)),
    ENUM(energy_quality, qualities, "How energy_j was obtained"),
};
#undef ROW

#define ROW struct report_meter
static const struct column meter_columns[] = {
    LINK(node_row, REPORT_NODES, "Row of /nodes"),
    ENUM(kind, kinds, "What it counts"),
    ENUM(domain, domains, "What it covers"),
    PLAIN(index, "Which package or GPU"),
    PLAIN(channel, "Memory channel; -1 for the whole"),
    PLAIN(source, "Where it was read"),
    QUANTITY(total, "J, B or s, by kind",
             "What it counted; for a gauge or a peak, its unit times seconds"),
    QUANTITY(measured_s, "s", "Time that total covers"),
    ENUM(quality, qualities, "How total was obtained"),
    QUANTITY(job_j, "J", "The job's share of an energy meter"),
    QUANTITY(idle_j, "J", "Idle energy of CPUs that the job did not hold"),
    QUANTITY(others_j, "J", "The share of other jobs and the system"),
    PLAIN(in_total, "Whether job_j is a term of the job's energy"),
    QUANTITY(job_bytes, "B", "The ranks' part of a socket's DRAM traffic"),
    QUANTITY(peak, "by kind", "Highest reading of a gauge or a peak"),
};
#undef ROW

#define ROW struct report_meter_point
static const struct column meter_point_columns[] = {
    LINK(meter_row, REPORT_METERS, "Row of /meters"),
    QUANTITY(elapsed_s, "s", "Time since the node's start_time_s"),
    QUANTITY(total, "J, B or s, by kind", "Running sum of what it counted"),
    QUANTITY(measured_s, "s", "Running sum of the time covered"),
};
#undef ROW

#define ROW struct report_rank_phase
static const struct column rank_phase_columns[] = {
    LINK(rank_row, REPORT_RANKS, "Row of /ranks"),
    LINK(phase_row, REPORT_PHASES, "Row of /phases"),
    QUANTITY(count, "1", "Visits"),
    QUANTITY(time_s, "s", "Time, with inner phases"),
    QUANTITY(mpi_s, "s", "Time in MPI, with inner phases"),
    QUANTITY(energy_j, "J", "Estimated share of the rank's energy"),
    QUANTITY(mpi_energy_j, "J", "The part of energy_j spent in MPI"),
    QUANTITY(mem_bytes, "B", "DRAM traffic, with inner phases"),
    ENUM(mem_quality, qualities, "How mem_bytes was obtained"),
};
#undef ROW

#define ROW struct report_rank_call
static const struct column rank_call_columns[] = {
    LINK(rank_row, REPORT_RANKS, "Row of /ranks"),
    OPTIONAL_LINK(phase_row, REPORT_PHASES,
                  "Row of /phases; -1 outside all phases"),
    LINK(call_row, REPORT_CALLS, "Row of /calls"),
    QUANTITY(count, "1", "Calls"),
    QUANTITY(bytes, "B", "Bytes sent"),
    QUANTITY(time_s, "s", "Time in them"),
    ENUM(time_quality, qualities, "How time_s was obtained"),
};
#undef ROW

#define ROW struct report_rank_counter
static const struct column rank_counter_columns[] = {
    LINK(rank_row, REPORT_RANKS, "Row of /ranks"),
    LINK(event_row, REPORT_EVENTS, "Row of /events"),
    QUANTITY(value, "/events/unit", "What was counted"),
    ENUM(quality, qualities, "How value was obtained"),
    QUANTITY(coverage, "1", "Share of the time that it was counting"),
};
#undef ROW

#define ROW struct report_rank_point
static const struct column rank_point_columns[] = {
    LINK(rank_row, REPORT_RANKS, "Row of /ranks"),
    QUANTITY(elapsed_s, "s", "Time since the rank's start_time_s"),
    QUANTITY(cpu_s, "s", "Running sum of CPU time"),
    QUANTITY(rss_bytes, "B", "Resident memory"),
    QUANTITY(memory_bytes, "B", "Running sum of DRAM traffic"),
    QUANTITY(mpi_s, "s", "Running sum of time in MPI"),
};
#undef ROW

#define ROW struct report_phase_counter
static const struct column phase_counter_columns[] = {
    LINK(rank_row, REPORT_RANKS, "Row of /ranks"),
    LINK(phase_row, REPORT_PHASES, "Row of /phases"),
    LINK(event_row, REPORT_EVENTS, "Row of /events"),
    QUANTITY(value, "/events/unit", "What was counted"),
    ENUM(quality, qualities, "How value was obtained"),
};
#undef ROW

#define ROW struct report_message_size
static const struct column message_size_columns[] = {
    LINK(rank_row, REPORT_RANKS, "Row of /ranks"),
    QUANTITY(min_bytes, "B", "0 or a power of two, up to the next one"),
    QUANTITY(count, "1", "Messages"),
};
#undef ROW

#define ROW struct report_peer
static const struct column peer_columns[] = {
    LINK(rank_row, REPORT_RANKS, "Row of /ranks"),
    PLAIN(peer, "Rank in the same world; -1 for all others"),
    QUANTITY(count, "1", "Messages"),
    QUANTITY(bytes, "B", "Bytes sent"),
};
#undef ROW

#define ROW struct report_span
static const struct column span_columns[] = {
    LINK(rank_row, REPORT_RANKS, "Row of /ranks"),
    OPTIONAL_LINK(phase_row, REPORT_PHASES,
                  "Row of /phases; -1 outside all phases"),
    QUANTITY(start_s, "s", "Time since the rank's start_time_s"),
    QUANTITY(duration_s, "s", "Length of the interval"),
};
#undef ROW

#define ROW struct report_function
static const struct column function_columns[] = {
    PLAIN(name, "The function; empty if it is unknown"),
    PLAIN(object, "The program or library"),
    QUANTITY(samples, "1", "Samples in it"),
    QUANTITY(time_s, "s", "CPU time, without the functions that it calls"),
    QUANTITY(work_s, "s", "The part of time_s not for MPI or OpenMP's runtime"),
    QUANTITY(mpi_s, "s", "The part of time_s for MPI"),
    QUANTITY(energy_j, "J", "Estimated share of the ranks' energy"),
};
#undef ROW

#define ROW struct report_rank_function
static const struct column rank_function_columns[] = {
    LINK(rank_row, REPORT_RANKS, "Row of /ranks"),
    OPTIONAL_LINK(phase_row, REPORT_PHASES,
                  "Row of /phases; -1 outside all phases, or if unknown"),
    LINK(function_row, REPORT_FUNCTIONS, "Row of /functions"),
    QUANTITY(samples, "1", "Samples in it"),
    QUANTITY(time_s, "s", "CPU time, without the functions that it calls"),
    QUANTITY(work_s, "s", "The part of time_s not for MPI or OpenMP's runtime"),
};
#undef ROW

#define PLACE_COLUMNS                                                          \
    NAMED("function", place.function, NULL, "The function"),                   \
        NAMED("object", place.object, NULL, "The program or library"),         \
        NAMED("file", place.file, NULL, "The source file"),                    \
        NAMED("line", place.line, NULL, "The line in that file")

#define ROW struct report_call_site
static const struct column call_site_columns[] = {
    LINK(call_row, REPORT_CALLS, "Row of /calls"),
    PLACE_COLUMNS,
    QUANTITY(time_s, "s", "Time in its slow calls"),
};
#undef ROW

#define ROW struct report_frame
static const struct column frame_columns[] = {
    PLAIN(stack, "The stack's number"),
    PLAIN(frame, "Depth in the stack; 0 is the innermost"),
    PLACE_COLUMNS,
};
#undef ROW

#define ROW struct report_thread
static const struct column thread_columns[] = {
    LINK(rank_row, REPORT_RANKS, "Row of /ranks"),
    PLAIN(thread, "Number within the rank, in order of tid"),
    PLAIN(tid, "The kernel's thread id"),
    PLAIN(cpu, "The one CPU that all its samples were on"),
    PLAIN(in_team, "Whether it is one of the rank's OpenMP threads"),
    QUANTITY(cpu_s, "s", "CPU time that its samples stand for"),
    QUANTITY(work_s, "s", "The part of cpu_s not for MPI or OpenMP's runtime"),
    QUANTITY(mpi_s, "s", "The part of cpu_s for MPI"),
    QUANTITY(openmp_s, "s", "The part of cpu_s for OpenMP's runtime"),
};
#undef ROW

#define TABLE(name, row, text)                                                 \
    {                                                                          \
        name, text, sizeof(struct report_##row), row##_columns,                \
            JM_COUNT(row##_columns)                                            \
    }

const struct column_table column_tables[REPORT_TABLE_COUNT] = {
    [REPORT_JOB] = TABLE("job", job, "The job: one row"),
    [REPORT_NODES] = TABLE("nodes", node, "Nodes that left a part"),
    [REPORT_STEPS] = TABLE("steps", step, "Job steps"),
    [REPORT_WORLDS] = TABLE("worlds", world, "Each MPI_COMM_WORLD"),
    [REPORT_BINDINGS] =
        TABLE("bindings", binding, "CPU sets that ranks were bound to"),
    [REPORT_PHASES] = TABLE("phases", phase, "Phases, summed over ranks"),
    [REPORT_CALLS] =
        TABLE("calls", call, "MPI functions, summed over ranks and phases"),
    [REPORT_EVENTS] =
        TABLE("events", event, "Counted events, summed over ranks"),
    [REPORT_NOTES] =
        TABLE("notes", note, "Why something is missing or doubtful"),
    [REPORT_ENERGY_POINTS] =
        TABLE("energy_points", energy_point, "The job's energy over time"),
    [REPORT_FUNCTIONS] =
        TABLE("functions", function, "Sampled functions, summed over ranks"),
    [REPORT_CALL_SITES] =
        TABLE("call_sites", call_site, "Where slow MPI calls were made"),
    [REPORT_FRAMES] = TABLE("frames", frame, "Stacks of crashes and hangs"),
    [REPORT_RANKS] = TABLE("ranks", rank, "MPI ranks, and tasks without MPI"),
    [REPORT_CPUS] = TABLE("cpus", cpu, "Logical CPUs"),
    [REPORT_CPU_COUNTERS] =
        TABLE("cpu_counters", cpu_counter, "Events by step and CPU"),
    [REPORT_GPUS] = TABLE("gpus", gpu, "The job's GPUs"),
    [REPORT_METERS] = TABLE("meters", meter, "Node-wide meters"),
    [REPORT_METER_POINTS] =
        TABLE("meter_points", meter_point, "Series of the meters"),
    [REPORT_RANK_PHASES] = TABLE("rank_phases", rank_phase, "Phases by rank"),
    [REPORT_RANK_CALLS] =
        TABLE("rank_calls", rank_call, "MPI calls by rank and innermost phase"),
    [REPORT_RANK_COUNTERS] =
        TABLE("rank_counters", rank_counter, "Events by rank"),
    [REPORT_RANK_POINTS] =
        TABLE("rank_points", rank_point, "Series of the ranks"),
    [REPORT_PHASE_COUNTERS] =
        TABLE("phase_counters", phase_counter,
              "Events by rank and phase, with inner phases"),
    [REPORT_MESSAGE_SIZES] = TABLE("message_sizes", message_size,
                                   "Histogram of message sizes by rank"),
    [REPORT_PEERS] = TABLE("peers", peer, "Whom each rank sent most to"),
    [REPORT_RANK_FUNCTIONS] = TABLE("rank_functions", rank_function,
                                    "Functions by rank and innermost phase"),
    [REPORT_THREADS] = TABLE("threads", thread, "Sampled threads by rank"),
    [REPORT_SPANS] = TABLE("spans", span, "Timeline of phases by rank"),
};

const char *column_enum_name(const struct column_enum *values, int32_t value)
{
    return value >= 0 && value < values->count ? values->names[value]
                                               : "unknown";
}

const char *report_state_name(int32_t state)
{
    return column_enum_name(&states, state);
}

const char *report_quality_name(int32_t quality)
{
    return column_enum_name(&qualities, quality);
}

const char *report_domain_name(int32_t domain)
{
    return column_enum_name(&domains, domain);
}

const char *report_bandwidth_method_name(int32_t method)
{
    return column_enum_name(&methods, method);
}
