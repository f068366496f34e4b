# shellcheck shell=bash
# Runs in each guest of the production cluster when it has booted. It sets the
# node up as an administrator would, and then serves `production run`.
set -eu

SLURM=$(</share/slurm-prefix)
export PATH=${SLURM:+$SLURM/bin:}/usr/sbin:/usr/bin SLURM_CONF=/etc/slurm/slurm.conf
# Without these, Open MPI 5 cannot start under Debian's Slurm.
export PMIX_MCA_gds=hash OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp
export OMPI_MCA_mpi_yield_when_idle=1

configure() {
    cp -r /share/etc/. /etc
    systemd-sysusers
    systemctl daemon-reload
    ip address add "10.88.0.${HOSTNAME#n}/24" dev eth0
    ip link set eth0 up
    [[ -z $SLURM ]] || mount --mkdir /dev/vdb "$SLURM"
}

install_joulemark() {
    dpkg --install --no-triggers /share/joulemark.deb
    ldconfig
    install -m 644 /share/joulemark.conf /etc
}

start_servers() {
    local kind user
    while read -r kind user _; do
        [[ $kind != u ]] || install -d -m 700 -o "$user" "/export/home/$user"
    done </etc/sysusers.d/site.conf
    install -d -o joulemark /export/archive
    systemctl start nfs-server slurmctld
    touch /share/servers.ready
}

# NFS 3 has POSIX ACLs, which NFS 4 lacks.
start_node() {
    until [[ -e /share/servers.ready ]]; do sleep 1; done
    mount -t nfs -o vers=4.2 n1:/export/home /home
    mount --mkdir -t nfs -o vers=3 n1:/export/archive /archive
    systemctl start slurmd
}

serve() {
    local request status=0
    while read -r request; do
        request=/share/requests/$request
        {
            bash "$request/command" >"$request/stdout" 2>"$request/stderr" || status=$?
            echo "$status" >"$request/status"
        } </dev/null &
    done
}

exec >"/share/$HOSTNAME.log" 2>&1
trap 'journalctl --no-pager -n 20; touch "/share/$HOSTNAME.failed"' EXIT
configure
install_joulemark
[[ $HOSTNAME != n1 ]] || start_servers
start_node
exec </dev/virtio-ports/requests
touch "/share/$HOSTNAME.ready"
serve
