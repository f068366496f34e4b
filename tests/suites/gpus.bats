#!/usr/bin/env bats
# NVIDIA's GPUs through a stand-in for NVML, and whose they are.
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/report

setup_file() {
    export NVML=$BATS_FILE_TMPDIR/nvml
    mkdir -m 755 "$NVML"
    open_path_to "$NVML"
    cc -shared -fPIC -o "$NVML/libnvidia-ml.so.1" "$TESTS_DIR/programs/fake_nvml.c"
    chmod 755 "$NVML/libnvidia-ml.so.1"
    cluster_start --nodes 1 --gpus 3 --libraries "$NVML"
}

teardown_file() { cluster_stop; }

# Three GPUs, to which ./burn adds 100, 200 and 300 J.
setup() {
    enter_workdir
    mkdir -m 755 root
    rm -rf "${NVML:?}"/[0-9]
    for gpu in 0 1 2; do
        mkdir -m 777 "$NVML/$gpu"
        echo $((0x17 + gpu)) >"$NVML/$gpu/bus"
        echo 5000000000000 >"$NVML/$gpu/energy_mj"
    done
    cat >burn <<SCRIPT
#!/bin/bash
sleep 0.2
for file in "$NVML"/?/energy_mj; do
    gpu=\${file%/*}
    echo \$((\$(<"\$file") + (\${gpu##*/} + 1) * 100000)) >"\$file~"
    mv -f "\$file~" "\$file"
done
SCRIPT
    chmod -R a+rX burn "$NVML"
    chmod 755 burn
    write_config "sysroot = $WORKDIR/root"
}

teardown() { cluster_settle; }

# The GPUs in the job's total, as pairs of index and joules.
is_charged() {
    holds 'map(select(.in_total) | [.index, (.job_j | round)]) == '"$1" \
        energy "${2:-$(the_report)}"
}

profile() {
    as_user LD_LIBRARY_PATH="$NVML" TMPDIR="$WORKDIR" "$@" \
        "$JOULEMARK_PREFIX/bin/joulemark" run -o r.h5 --sysroot root ./burn
}

@test "a job is charged its own GPUs, and not its neighbour's" {
    submit --gres=gpu:1 --wrap 'sleep 600'
    wait_until job_is RUNNING
    as_user srun --joulemark --gres=gpu:1 ./burn
    is_charged '[[1, 200]]'
    holds 'map([.domain, .source, (.meter_j | round)]) == [["gpu", "nvml", 100],
        ["gpu", "nvml", 200], ["gpu", "nvml", 300]]' energy "$(the_report)"
}

@test "a job without GPUs is charged none" {
    as_user SLURM_JOB_GPUS=0 CUDA_VISIBLE_DEVICES=0 srun --joulemark ./burn
    holds 'length == 3 and all(.in_total | not)' energy "$(the_report)"
}

@test "an inner srun cannot disown the job's GPUs" {
    submit --gres=gpu:2 --wrap 'unset SLURM_JOB_GPUS; CUDA_VISIBLE_DEVICES= \
        srun --gres=none --joulemark ./burn'
    wait_for_empty_queue
    is_charged '[[0, 100], [1, 200]]'
    [[ -z $(ls "$(spool_of n1)") ]]
}

@test "GPUs that MIG has split are not charged by a wrong number" {
    echo 1 >"$NVML/0/mig"
    as_user srun --joulemark --gres=gpu:1 ./burn
    is_charged '[]'
    column "$(the_report)" notes/cause | grep 'split by MIG'
}

@test "a job is told of a GPU of its own that has fallen off the bus" {
    local gpu_is_lost=15
    echo "$gpu_is_lost" >"$NVML/1/error"
    as_user srun --joulemark --gres=gpu:2 ./burn
    holds 'map(.meter_j != null) == [true, false, true]' energy "$(the_report)"
    column "$(the_report)" notes/cause | grep 'gpu 1 vanished'
}

@test "joulemark run follows CUDA_VISIBLE_DEVICES" {
    profile
    is_charged '[[0, 100], [1, 200], [2, 300]]' r.h5
    profile CUDA_VISIBLE_DEVICES=GPU-2a5e,0
    is_charged '[[0, 100], [2, 300]]' r.h5
}

@test "a GPU keeps its number when a device cgroup hides another" {
    mkdir -p root/sys/bus/pci/drivers/nvidia/{module,0000:{03,17,18,19}:00.0}
    chmod -R a+rX root
    profile CUDA_VISIBLE_DEVICES=0
    is_charged '[[1, 100]]' r.h5
}

@test "a GPU without an energy counter has its power integrated" {
    rm "$NVML/0/energy_mj"
    echo 250000 >"$NVML/0/power_mw"
    chmod a+r "$NVML/0/power_mw"
    profile
    holds '.[0] | (.meter_j / .measured_s - 250 | fabs) < 0.01' energy r.h5
}
