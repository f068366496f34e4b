/* The metrics, one row each. Their records, datasets, columns, series and
 * charts all follow from these rows, and docs/architecture.md shows how to add
 * one. A row is
 *
 *     ROW(ID, name, unit, label, description, other fields of struct jm_metric)
 *
 * Parts and reports store a name, and they store the position of a node's
 * metric or domain. So add rows at the end of a list, and never rename or
 * remove one.
 */
#ifndef JM_METRIC_TABLE_H
#define JM_METRIC_TABLE_H

// clang-format off

/* Figures of a task and its children, which the collector reads at each sample.
 * Each is a column of /ranks, of `joulemark ranks` and of the page's table.
 */
#define JM_RANK_METRICS(ROW) \
    ROW(THREADS, threads, "count", "Threads", \
        "Most threads at one sample, with MPI's own and its children's", \
        .accumulation = JM_PEAK, .max = 1 << 22) \
    ROW(PEAK_ANON, peak_anon_bytes, "B", "Anonymous memory", \
        "Most resident memory at one sample, without files and shared memory", \
        .accumulation = JM_PEAK, .max = 1e15, .may_rest = true) \
    ROW(PEAK_SHARED, peak_shared_bytes, "B", "Shared memory", \
        "Most resident files and shared memory at one sample", \
        .accumulation = JM_PEAK, .max = 1e15, .may_rest = true) \
    ROW(READ_BYTES, read_bytes, "B", "Read", \
        "Bytes read from files", \
        .accumulation = JM_COUNTER, .max = 1e19, .may_rest = true) \
    ROW(WRITE_BYTES, write_bytes, "B", "Written", \
        "Bytes written to files", \
        .accumulation = JM_COUNTER, .max = 1e19, .may_rest = true) \
    ROW(IO, io_s, "s", "I/O", \
        "Time in calls on files, outside MPI", \
        .accumulation = JM_COUNTER, .max = 1e12, .may_rest = true) \
    ROW(WRITE_COUNT, write_count, "count", "Writes", \
        "Calls that wrote to a file", \
        .accumulation = JM_COUNTER, .max = 1e19, .may_rest = true) \
    ROW(OPEN_COUNT, open_count, "count", "Opens", \
        "Calls that tried to open a file", \
        .accumulation = JM_COUNTER, .max = 1e19, .may_rest = true) \
    /* The end of the list. */

/* Figures of a whole node. Each is a kind of meter and a series. It is also a
 * column of /nodes, of `joulemark nodes` and of the page's table.
 */
#define JM_NODE_METRICS(ROW) \
    ROW(NET_RECEIVED, net_received_bytes, "B", "Received", \
        "Bytes that the whole node received from its networks", \
        .accumulation = JM_COUNTER, .max = 1e12, .may_rest = true, \
        .series = "net_received_bytes_per_s", .chart = "Network traffic") \
    ROW(NET_SENT, net_sent_bytes, "B", "Sent", \
        "Bytes that the whole node sent to its networks", \
        .accumulation = JM_COUNTER, .max = 1e12, .may_rest = true, \
        .series = "net_sent_bytes_per_s", .chart = "Network traffic") \
    ROW(FS_READ, fs_read_bytes, "B", "Read", \
        "Bytes that the whole node read from NFS and Lustre", \
        .accumulation = JM_COUNTER, .max = 1e12, .may_rest = true, \
        .series = "fs_read_bytes_per_s", .chart = "File-system traffic") \
    ROW(FS_WRITTEN, fs_write_bytes, "B", "Written", \
        "Bytes that the whole node wrote to NFS and Lustre", \
        .accumulation = JM_COUNTER, .max = 1e12, .may_rest = true, \
        .series = "fs_write_bytes_per_s", .chart = "File-system traffic") \
    ROW(MEMORY, memory_peak_bytes, "B", "Memory", \
        "Most anonymous and shared memory of the whole node at one sample", \
        .accumulation = JM_PEAK, .max = 1e15, \
        .series = "memory_bytes", .chart = "Memory") \
    ROW(GPU_UTILIZATION, gpu_utilization, "share", "GPU utilization", \
        "Share of the time in which a kernel ran, as a mean of the job's GPUs", \
        .accumulation = JM_GAUGE, .max = 1, .may_rest = true, \
        .series = "gpu_utilization", .chart = "GPU activity") \
    ROW(GPU_SM, gpu_sm_activity, "share", "SM activity", \
        "Share of the multiprocessors that had work, as a mean of the job's GPUs", \
        .accumulation = JM_GAUGE, .max = 1, .may_rest = true, \
        .series = "gpu_sm_activity", .chart = "GPU activity") \
    ROW(GPU_TENSOR, gpu_tensor_activity, "share", "Tensor activity", \
        "Share of the time in which tensor cores ran, as a mean of the job's GPUs", \
        .accumulation = JM_GAUGE, .max = 1, .may_rest = true, \
        .series = "gpu_tensor_activity", .chart = "GPU activity") \
    ROW(GPU_MEMORY, gpu_memory_peak_bytes, "B", "GPU memory", \
        "Sum of the most memory that each of the job's GPUs had in use", \
        .accumulation = JM_PEAK, .max = 1e13, .may_rest = true, \
        .series = "gpu_memory_bytes", .chart = "GPU memory") \
    /* The end of the list. */

/* The kinds of meter from which agg/analysis/ works out energy and bandwidth.
 * They are numbered before the node's metrics, so this list must not grow.
 *
 * The index of a DRAM meter is its package. IDLE_ENERGY and OTHERS_ENERGY are
 * parts of the energy meter with the same domain and index. They leave GPUs
 * aside, and are absent while they are 0.
 */
#define JM_ANALYSED_METERS(ROW) \
    ROW(ENERGY, energy, "J", "Energy", "Energy of the meter's domain", \
        .accumulation = JM_COUNTER, .max = 1e5, .series = "power_w") \
    ROW(READ_BYTES, read_bytes, "B", "DRAM reads", "Bytes read from DRAM", \
        .accumulation = JM_COUNTER, .max = 2e12, .may_rest = true, \
        .series = "dram_read_bytes_per_s") \
    ROW(WRITE_BYTES, write_bytes, "B", "DRAM writes", "Bytes written to DRAM", \
        .accumulation = JM_COUNTER, .max = 2e12, .may_rest = true, \
        .series = "dram_write_bytes_per_s") \
    ROW(BYTES, bytes, "B", "DRAM traffic", \
        "DRAM reads and writes, where the hardware cannot tell them apart", \
        .accumulation = JM_COUNTER, .max = 2e12, .may_rest = true, \
        .series = "dram_bytes_per_s") \
    ROW(BUSY_CPU, busy_cpu, "s", "Busy CPUs", "CPU time on a package", \
        .accumulation = JM_COUNTER, .max = 1 << 16, .may_rest = true, \
        .series = "busy_cpus") \
    ROW(JOB_CPU, job_cpu, "s", "The job's CPUs", "The job's part of busy_cpu", \
        .accumulation = JM_COUNTER, .max = 1 << 16, .may_rest = true, \
        .series = "job_cpus") \
    ROW(SHARED, shared, "s", "Shared", "Time with other jobs on the node", \
        .accumulation = JM_COUNTER, .max = 1, .may_rest = true) \
    ROW(IDLE_ENERGY, idle_energy, "J", "Idle energy", \
        "Idle energy of the CPUs that the job did not hold", \
        .accumulation = JM_COUNTER, .max = 1e5, .may_rest = true) \
    ROW(OTHERS_ENERGY, others_energy, "J", "Others' energy", \
        "Energy of other jobs and the system", \
        .accumulation = JM_COUNTER, .max = 1e5, .may_rest = true)

/* What a meter covers, as ROW(ID, name). For energy, the node contains all the
 * others, and a package contains its core and uncore.
 */
#define JM_DOMAINS(ROW) \
    ROW(NODE, node) \
    ROW(PACKAGE, package) \
    ROW(CORE, core) \
    ROW(DRAM, dram) \
    ROW(GPU, gpu) \
    ROW(UNCORE, uncore) \
    ROW(INFINIBAND, infiniband) \
    ROW(SLINGSHOT, slingshot) \
    ROW(ETHERNET, ethernet) \
    ROW(NFS, nfs) \
    ROW(LUSTRE, lustre) \
    /* The end of the list. */

// clang-format on

#endif
