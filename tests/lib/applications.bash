# Real applications on two ranks, held against their own timers and against
# time(1). Load it after helpers and report.
#
# For each application NAME, prepare_NAME writes its input and sets APP to its
# command and APP_NAME to the name that it should get. timers_NAME reads the
# file `out`, and prints the seconds in MPI of the mean rank, or else null.
# shellcheck disable=SC2016 # the filters are jq's

# Slurm then kills a job whose processes exceed its --mem.
applications_cluster_start() {
    cluster_start --conf JobAcctGatherParams=OverMemoryKill \
        --conf JobAcctGatherFrequency=task=1 --conf SelectTypeParameters=CR_CPU_Memory \
        --conf DefMemPerCPU=500
}

# lammps_input STEPS [LINE...]: the lines come just before the run.
lammps_input() {
    {
        sed 's/0 8 0 8 0 8/0 30 0 16 0 16/; /^run/d' "$TESTS_DIR/data/melt.in"
        printf '%s\n' "timer sync" "${@:2}" "run $1"
    } >melt.in
    APP=(lmp -in melt.in -log none) APP_NAME=lmp
}

prepare_lammps() {
    lammps_input 450
}

# One rank's half of the box is nearly empty.
prepare_lammps_unbalanced() {
    lammps_input 450 "region right block 16 30 INF INF INF INF" \
        "delete_atoms region right" "velocity all scale 0.5"
}

timers_lammps() {
    awk -F '|' '/^(Comm|Sync|Output) +\|/ { sum += $3 } END { print sum }' out
}

timers_lammps_unbalanced() {
    timers_lammps
}

prepare_mpi4py() {
    install -m 644 "$TESTS_DIR/programs/power_iteration.py" .
    APP=(/usr/bin/python3 power_iteration.py) APP_NAME=power_iteration.py
}

timers_mpi4py() {
    sed -n 's/^seconds in MPI: //p' out
}

stolen_ticks() {
    awk '$1 == "cpu" { print $9 }' /proc/stat
}

# run_application srun|mpirun [SBATCH OPTION...]: sets JOB and STOLEN_TICKS.
run_application() {
    local launcher=(srun --mpi=pmix)
    [[ $1 == srun ]] || launcher=(mpirun.openmpi --bind-to none)
    rm -f used
    STOLEN_TICKS=$(stolen_ticks)
    OMP_NUM_THREADS=1 submit --joulemark -N2 --ntasks-per-node=1 "${@:2}" --wrap \
        "${launcher[*]} /usr/bin/time -a -o used -f '[%U,%S,%M]' ${APP[*]}"
    # Asking Slurm more often would take a fifth of the CPUs from the ranks.
    WAIT_LIMIT_S=400 WAIT_PAUSE_S=1 wait_for_empty_queue
    STOLEN_TICKS=$(($(stolen_ticks) - STOLEN_TICKS))
    tail -n 12 out
    job_is COMPLETED
}

# Prints our figures, each beside the one that it is held against.
compare_figures() {
    jq -n --argjson own_mpi_s "$("timers_$1")" --slurpfile used used \
        --argjson stolen_ticks "$STOLEN_TICKS" --argjson hz "$(getconf CLK_TCK)" \
        --argjson job "$(joulemark show "$JOB" --json)" \
        --argjson all "$(joulemark ranks "$JOB" --json)" '
        ($all | map(select(.world != null))) as $ranks | {
        ranks: [$job.ranks, ($ranks | length), ($used | length)],
        application: $job.application,
        run_s: ($ranks | map(.elapsed_s - .mpi_setup_s) | add / length),
        mpi_s: [($ranks | map(.mpi_s - .mpi_setup_s) | add / length), $own_mpi_s],
        cpu_s: [$job.cpu_s, ($used | map(.[0] + .[1]) | add)],
        stolen_s: ($stolen_ticks / $hz),
        peak_bytes: [$job.peak_rss_bytes, ($used | map(.[2] * 1024) | max)]}'
}

# holds_application NAME srun|mpirun: CPU time and memory are within 5%, and the
# time in MPI is within 5% of the run. The advised request is then enough. Our
# CPU time includes the launcher's 0.2 s, so the ranks must use far more. It
# also includes what a hypervisor took from the ranks, which time(1) leaves out.
holds_application() {
    local figures advice
    "prepare_$1"
    run_application "$2"
    figures=$(compare_figures "$1" | jq -c .)
    echo "# $1, $2: $figures" >&3
    joulemark show "$JOB" >summary
    sed 's/^/# /' summary >&3
    jq -e --arg name "$APP_NAME" '.ranks == [2, 2, 2] and .application == $name
        and .cpu_s[0] > 0.95 * .cpu_s[1] and .cpu_s[0] - .stolen_s < 1.05 * .cpu_s[1]
        and (.peak_bytes[0] / .peak_bytes[1] - 1 | fabs) < 0.05
        and (.mpi_s[1] == null or (.mpi_s[0] - .mpi_s[1] | fabs) < 0.05 * .run_s)' \
        <<<"$figures"
    read -ra advice < <(sed -n 's/^Next run *#SBATCH //p' summary)
    [[ ${advice[0]} == --time=* && ${advice[1]} == --mem=* ]]
    run_application "$2" "${advice[@]}"
    echo "# the rerun: $(joulemark findings "$JOB" --json | jq -c 'map(.message)')" >&3
}
