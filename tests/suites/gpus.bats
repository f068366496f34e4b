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

# put_gpu BUS MINOR
put_gpu() {
    mkdir -p "root/sys/bus/pci/drivers/nvidia/0000:$1:00.0" "root/proc/driver/nvidia/gpus/0000:$1:00.0"
    printf '%s: \t %s\n' Model "Some GPU" "GPU UUID" "GPU-${1}a5e-0000" "Device Minor" "$2" \
        >"root/proc/driver/nvidia/gpus/0000:$1:00.0/information"
    chmod -R a+rX root
}

# Three GPUs on the buses 01 to 03. `./burn BUS...` adds 100, 200 or 300 J to
# each GPU, once the named ones have been read, and waits for them to be read
# again.
setup() {
    enter_workdir
    rm -rf "${NVML:?}"/0?
    for gpu in 1 2 3; do
        put_gpu "0$gpu" $((gpu - 1))
        mkdir -m 777 "$NVML/0$gpu"
        echo 5000000000000 >"$NVML/0$gpu/energy_mj"
    done
    cat >burn <<'SCRIPT'
#!/bin/bash
rounds() { cat "$NVML/$1/rounds" 2>/dev/null; }
wait_for_rounds() {
    for bus in "${@:2}"; do
        until [[ $(rounds "$bus") -ge $1 ]] || ((SECONDS > 60)); do sleep 0.1; done
    done
}
wait_for_rounds 1 "$@"
for gpu in 1 2 3; do
    file=$NVML/0$gpu/energy_mj
    [[ -f $file ]] && echo $(($(<"$file") + gpu * 100000)) >"$file~" && mv -f "$file~" "$file"
done
until (($# == 0 || SECONDS > 60)) || [[ $now ]]; do now=$(rounds "$1"); done
wait_for_rounds $((now + 3)) "$@"
SCRIPT
    chmod -R a+rX burn "$NVML"
    chmod 755 burn
    write_config "sysroot = $WORKDIR/root"
}

teardown() { cluster_settle; }

# set_gpu BUS NAME=VALUE...
set_gpu() {
    for setting in "${@:2}"; do echo "${setting#*=}" >"$NVML/$1/${setting%=*}"; done
    chmod -R a+rX "$NVML"
}

# The GPUs in the job's total, as pairs of index and joules.
is_charged() {
    holds 'map(select(.in_total) | [.index, (.job_j | round)]) == '"$1" \
        energy "${2:-$(the_report)}"
}

# profile CUDA_VISIBLE_DEVICES BUS...
profile() {
    as_user LD_LIBRARY_PATH="$NVML" NVML="$NVML" TMPDIR="$WORKDIR" CUDA_VISIBLE_DEVICES="$1" \
        "$JOULEMARK_PREFIX/bin/joulemark" run -o r.h5 --sysroot root ./burn "${@:2}"
}

@test "a job is charged its own GPU, and its neighbour's is not even opened" {
    submit --gres=gpu:1 --wrap 'sleep 600'
    wait_until job_is RUNNING
    as_user NVML="$NVML" srun --joulemark --gres=gpu:1 ./burn 02
    is_charged '[[1, 200]]'
    [[ $(echo "$NVML"/*/opened) == "$NVML/02/opened" ]]
}

@test "a job without GPUs is charged none" {
    as_user NVML="$NVML" SLURM_JOB_GPUS=0 CUDA_VISIBLE_DEVICES=0 srun --joulemark ./burn
    holds 'all(.in_total | not)' energy "$(the_report)"
    holds '. == []' gpus "$(the_report)"
}

@test "an inner srun cannot disown the job's GPUs" {
    submit --gres=gpu:2 --wrap "unset SLURM_JOB_GPUS; NVML=$NVML CUDA_VISIBLE_DEVICES= \
        srun --gres=none --joulemark ./burn 01 02"
    wait_for_empty_queue
    is_charged '[[0, 100], [1, 200]]'
}

@test "Slurm's first GPU is the first device file, wherever it is on the bus" {
    put_gpu 01 2
    put_gpu 03 0
    as_user NVML="$NVML" srun --joulemark --gres=gpu:1 ./burn 03
    is_charged '[[0, 300]]'
    holds 'map([.pci_address, .uuid, .model]) == [["0000:03:00.0", "GPU-03a5e-0000", "Some GPU"]]' \
        gpus "$(the_report)"
}

@test "jobs that share a GPU divide its energy" {
    submit --wrap 'sleep 600'
    wait_until job_is RUNNING
    # What the prolog of a job with a shard of GPU 0 leaves.
    mkdir -p "$(spool_of n1)"
    echo 0 >"$(spool_of n1)/gpus-999999"
    as_user NVML="$NVML" srun --joulemark --gres=gpu:2 ./burn 01 02
    rm "$(spool_of n1)/gpus-999999"
    is_charged '[[0, 50], [1, 200]]'
}

@test "a GPU's activity, memory and ranks are reported" {
    set_gpu 01 busy_percent=75 used_bytes=3000000000 gpm2_percent=40 gpm5_percent=10
    set_gpu 02 busy_percent=0 used_bytes=0
    as_user NVML="$NVML" srun --joulemark --gres=gpu:2 -n2 bash -c \
        '((SLURM_PROCID == 0)) || { echo $$ >"$NVML/01/pid"; ./burn 01 02; }'
    holds 'map([.utilization, .sm_activity, .tensor_activity, .memory_peak_bytes, .memory_total_bytes]
            | map(if . then . * 100 | round / 100 else . end))
        == [[0.75, 0.4, 0.1, 3e9, 80e9], [0, null, null, 0, 80e9]] and map(.ranks) == ["1", null]' \
        gpus "$(the_report)"
    holds 'all(.energy_j == null)' functions "$(the_report)"
    joulemark show "$(the_report)" |
        grep -E '^GPU +3[78]% busy \(mean of 2, from 0.0% to 75%\); memory peak 2.79 GiB$'
    holds 'any(.metric == "gpu_utilization" and (.value - 0.375 | fabs) < 1e-3)' series "$(the_report)"
}

@test "the ranks of an AMD GPU are those that have a queue on it" {
    rm -r root
    kfd=root/sys/class/kfd/kfd
    mkdir -p "$kfd"/{proc,topology/nodes/0}
    printf '%s\n' "cpu_cores_count 8" "drm_render_minor 0" >"$kfd/topology/nodes/0/properties"
    echo 0 >"$kfd/topology/nodes/0/gpu_id"
    # KFD lists the cards in another order than their device files.
    for card in 0 1 2; do
        hwmon=root/sys/class/hwmon/hwmon$card device=devices/0000:0$card:00.0
        node=$kfd/topology/nodes/$((3 - card))
        mkdir -p "$hwmon" "root/sys/$device/drm/renderD$((128 + card))" "$node"
        ln -s "../../../$device" "$hwmon/device"
        echo amdgpu >"$hwmon/name"
        echo 100000000 >"$hwmon/power1_average"
        echo 50 | tee "$hwmon"/device/{gpu_busy_percent,mem_info_vram_used}
        printf '%s\n' "cpu_cores_count 0" "drm_render_minor $((128 + card))" >"$node/properties"
        echo "4000$card" >"$node/gpu_id"
    done
    chmod -R a+rwX root
    # Ranks 0 and 1 have queues on the first card, rank 2 on the second, and rank 3 has none.
    as_user srun --joulemark --gres=gpu:3 -n4 bash -c 'mkdir -p "$0/$$/queues"
        if ((SLURM_PROCID < 3)); then
            mkdir "$0/$$/queues/7"
            printf %s "4000$((SLURM_PROCID / 2))" >"$0/$$/queues/7/gpuid"
        fi
        exec sleep 9' "$kfd/proc"
    holds 'map(.ranks) == ["0-1", "2", null]' gpus "$(the_report)"
}

@test "GPUs that MIG has split are not charged by a wrong number" {
    mkdir -p root/proc/driver/nvidia/capabilities/gpu0/mig/gi1
    chmod -R a+rX root
    as_user NVML="$NVML" srun --joulemark --gres=gpu:1 ./burn
    is_charged '[]'
    column "$(the_report)" notes/cause | grep 'split by MIG'
}

@test "a job is told of a GPU of its own that has fallen off the bus" {
    local gpu_is_lost=15
    set_gpu 02 error=$gpu_is_lost
    as_user NVML="$NVML" srun --joulemark --gres=gpu:2 ./burn 01
    is_charged '[[0, 100]]'
    holds '.energy_partial' show "$(the_report)"
    column "$(the_report)" notes/cause | grep 'gpu 1 vanished'
}

@test "a GPU that hangs holds up neither the job nor its report" {
    set_gpu 01 hangs=1
    as_user srun --joulemark --gres=gpu:1 sleep 1
    column "$(the_report)" notes/cause | grep 'gpu 0 did not answer'
}

@test "joulemark run follows CUDA_VISIBLE_DEVICES, among the GPUs that it can open" {
    profile GPU-03a5e,0 01 03
    is_charged '[[0, 100], [2, 300]]' r.h5
    rm "$NVML"/*/rounds
    mkdir -m 755 root/dev
    install -m 666 /dev/null root/dev/nvidiactl
    install -m 666 /dev/null root/dev/nvidia1
    profile 0 02
    is_charged '[[1, 200]]' r.h5
}

@test "power is integrated without an energy counter, and where that covers a Grace too" {
    set_gpu 01 power_mw=250000
    rm "$NVML/01/energy_mj"
    profile 0 01
    holds '.[0].power_w - 250 | fabs < 25' gpus r.h5
    set_gpu 03 power_mw=600000
    printf 'CPU implementer\t: 0x41\nCPU part\t: 0xd4f\n' >root/proc/cpuinfo
    chmod a+r root/proc/cpuinfo
    profile 2 03
    holds '.[0].power_w - 600 | fabs < 60' gpus r.h5
}
