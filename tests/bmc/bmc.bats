#!/usr/bin/env bats
# The kernel's real IPMI driver, in a guest whose BMC is bmc.py. The guest has
# the production cluster's kernel and no network. It runs this machine's
# Joulemark and ipmitool, which it can read but not change.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/report

setup() { enter_workdir; }

write_guest_scripts() {
    cat >init <<SCRIPT
modprobe -a ipmi_si ipmi_devintf
mount -t 9p -o ro,trans=virtio,cache=loose host /media
for directory in dev proc sys; do mount --rbind "/\$directory" "/media/\$directory"; done
mount -t tmpfs run /media/run
mount --mkdir --bind /mnt /media/run/work
PATH="$PATH" LD_LIBRARY_PATH="${LD_LIBRARY_PATH:-}" TMPDIR=/run \
    /usr/sbin/chroot /media env --chdir=/run/work bash -x test >/mnt/log 2>&1
echo b >/proc/sysrq-trigger
SCRIPT
    cat >./test <<SCRIPT
ipmitool dcmi power reading >ipmitool.txt
"$JOULEMARK_PREFIX/bin/joulemark" run -o /run/r.h5 -- bash -c \
    'sleep 10; ipmitool raw 0x30 1 200; sleep 40; ipmitool raw 0x30 1 0; sleep 10'
cp /run/r.h5 .
SCRIPT
}

@test "the real IPMI driver gives the planted energy, and ipmitool reads the same" {
    require_root "to read the guests' disk"
    guests=$(
        source "$SOURCE_DIR/scripts/lib/common.sh"
        source "$SOURCE_DIR/scripts/lib/production-image.sh"
        echo "$CACHE"
    )
    [[ -e $guests/disk.img ]] || skip "run scripts/production build first"
    command -v ipmitool || skip "it needs the package ipmitool"
    write_guest_scripts
    /usr/bin/python3 "$BATS_TEST_DIRNAME/bmc.py" bmc.socket changes 3>&- &
    wait_until test -S bmc.socket
    # Without reconnect, QEMU 7.2 crashes: the BMC connects before its interface exists.
    timeout 900 qemu-system-x86_64 -nodefaults -no-reboot -display none -accel tcg -cpu Nehalem \
        -m 1024 -drive "file=$guests/disk.img,format=raw,if=virtio,snapshot=on" \
        -kernel "$guests/root/vmlinuz" -initrd "$guests/root/initrd.img" -serial file:console \
        -append 'root=/dev/vda rw console=ttyS0 quiet mitigations=off no_timer_check panic=-1
            init=/bin/bash -- -c "modprobe -a 9pnet_virtio 9p; mount -t 9p -o trans=virtio work /mnt; . /mnt/init"' \
        -virtfs local,path=.,mount_tag=work,security_model=none \
        -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
        -chardev socket,id=bmc,path=bmc.socket,reconnect=1 -device ipmi-bmc-extern,id=bmc,chardev=bmc \
        -device isa-ipmi-kcs,bmc=bmc
    tail console log
    grep -E 'Instantaneous power reading: +500 Watts' ipmitool.txt
    holds 'map([.domain, .source]) == [["node", "ipmi"]]' energy r.h5
    extra_j=$(awk '{ joules += watts * ($1 - time); time = $1; watts = $2 } END { print joules }' changes)
    ratio=$(joulemark show --json r.h5 | jq ".energy_j / (500 * .elapsed_s + $extra_j)")
    echo "# measured over planted: $ratio" >&3
    holds "($ratio - 1 | fabs) < 0.02 and $extra_j > 7000 and .energy_quality == \"measured\"
        and (.energy_partial | not)" show r.h5
}
