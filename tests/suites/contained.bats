#!/usr/bin/env bats
# Bills where Slurm contains a job in cgroups and an extern step. Each test has
# a cluster of its own.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/report
load ../lib/powercap
load ../lib/archive
load ../lib/billing

setup() {
    require_root "for cgroups and two users"
    [[ -w /sys/fs/cgroup/freezer ]] || skip "needs cgroup v1"
}

teardown() {
    [[ -z ${CLUSTER_DIR:-} ]] || stop_site
    cluster_stop
}

start_cluster() {
    cluster_start --cgroup --conf JobAcctGatherType=jobacct_gather/cgroup \
        --conf "PrologFlags=$1"
    start_site
}

# adopt JOB COMMAND...: run it on n1, in the cgroups of the job's extern step, where
# pam_slurm_adopt puts a login. Newer releases of Slurm make that of cpuacct only then.
adopt() {
    on_node n1 bash -ec 'cd /sys/fs/cgroup/freezer
        step=$(echo slurm*/uid_*/job_$0/step_extern)
        mkdir -p "../cpuacct/$step"
        echo $$ | tee {.,../cpuacct}/"$step/cgroup.procs" >/dev/null
        exec "$@"' "$@"
}

# billed_cpu_s JOB: the CPU time by which its share of the energy was worked out.
billed_cpu_s() {
    /usr/bin/python3 -c 'import sys, h5py
meters = h5py.File(sys.argv[1])["meters"]
kinds = h5py.check_enum_dtype(meters["kind"].dtype)
print(meters["total"][:][meters["kind"][:] == kinds["job_cpu"]].sum())' "$(reports_of "$1")" |
        tee /dev/stderr
}

@test "what is adopted into the extern step is billed on a shared node" {
    start_cluster Contain
    local neighbour
    neighbour=$(as_other_user sbatch --parsable -w n1 --wrap './work 600')
    submit -w n1 --wrap './work 600'
    wait_until is_working "$neighbour"
    wait_until is_working "$JOB"
    # This job has no task on any node.
    as_user salloc --no-shell -J bare -w n1
    local bare=$((JOB + 1)) job
    wait_until on_node n1 sh -c "ls -d /sys/fs/cgroup/freezer/slurm*/uid_*/job_$bare/step_extern"
    # The process's clock also has the time from before it was adopted.
    for job in "$JOB" "$bare"; do
        adopt "$job" python3 -c 'import time
end_s = time.process_time() + 1
while time.process_time() < end_s: pass'
    done
    # Slurm removes the cgroup before the extern step's last hook, so only a
    # regular sample can see that work.
    sleep 3
    touch "end.$JOB" "end.$neighbour"
    as_user scancel "$bare"
    wait_for_empty_queue
    wait_until site_holds 'length == 3' acct
    for job in "$JOB" "$bare"; do
        billed_cpu_s "$job" | jq -e '. >= 0.9'
    done
    billed_cpu_s "$neighbour" | jq -e '. < 0.9'
    site_holds '.[2].energy_j > 0' acct
}

@test "a job that Slurm has frozen stops paying" {
    start_cluster Contain
    submit -w n1 -n4 --wrap 'srun -n1 ./work 600'
    wait_until is_working "$JOB"
    as_admin scontrol suspend "$JOB"
    wait_until on_node n1 sh -c "grep FROZEN /sys/fs/cgroup/freezer/slurm*/uid_*/job_$JOB/step_0/freezer.state"
    sleep 5
    as_admin scontrol resume "$JOB"
    touch "end.$JOB"
    wait_for_empty_queue
    wait_until site_holds 'length == 1' acct
    # The node draws 100 W while the job is frozen, and that is not charged.
    holds '.[0].others_j >= 300' energy "$(reports_of "$JOB")"
    site_holds '.[0].suspended_s >= 5' acct
}

@test "a job is filed although its prolog and epilog run in the job" {
    local release
    read -r _ release < <(PATH=${JOULEMARK_SLURM:+$JOULEMARK_SLURM/sbin:}$PATH:/usr/sbin slurmd -V)
    ((${release%%.*} >= 24)) || skip "needs Slurm 24.05"
    start_cluster RunInJob
    submit -N2 --wrap 'srun ./work 1; exit 3'
    wait_for_empty_queue
    as_user SLURM_JOB_USER=bob srun -N2 ./work 1
    as_user salloc -N2 srun -N1 ./work 1
    wait_for_empty_queue
    wait_until site_holds 'length == 3' acct
    site_holds 'map(.state) == ["FAILED", "COMPLETED", "COMPLETED"]
        and all(.nodes == 2 and .user == "alice" and .energy_j > 100)
        and (.[:2] | all(.complete))' acct
    wait_until spools_are_empty
}

spools_are_empty() {
    [[ -z $(find "$(spool_of n1)" "$(spool_of n2)" -name 'job-*') ]]
}
