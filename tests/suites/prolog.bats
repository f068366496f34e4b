#!/usr/bin/env bats
# Jobs whose prolog started no collector. Slurm skips a prolog only now and then,
# so here it finds an unusable spool, which the site's own Prolog then mends.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/report

setup_file() {
    open_path_to "$BATS_FILE_TMPDIR"
    cluster_start --conf "Prolog=$BATS_FILE_TMPDIR/prolog"
    install -m 644 "$CLUSTER_CONFIG" "$CLUSTER_CONFIG.good"
    printf '%s\n' '#!/bin/sh' "/bin/cp $CLUSTER_CONFIG.good $CLUSTER_CONFIG" \
        >"$BATS_FILE_TMPDIR/prolog"
    chmod 755 "$BATS_FILE_TMPDIR/prolog"
}

teardown_file() { cluster_stop; }
setup() { enter_workdir; }
teardown() { cluster_settle && wait_until leaves_nothing_behind; }

@test "a requeued job without a prolog does not replace its first attempt's report" {
    submit --joulemark --requeue -w n1 --wrap \
        '[ "$SLURM_RESTART_COUNT" ] || { touch started; sleep 300; }'
    wait_until test -e started
    as_admin scontrol requeuehold "$JOB"
    wait_until job_is PENDING
    printf '%s\n' "[collect]" "spool = /dev/null/spool" >"$CLUSTER_CONFIG"
    # A credential from the second in which the first was revoked is refused.
    sleep 1.1
    as_admin scontrol update job="$JOB" starttime=now
    as_admin scontrol release "$JOB"
    wait_until job_is COMPLETED
    holds '.state == "REQUEUED" and .restart_count == 0' show "joulemark-$JOB.h5"
    holds '.state == "COMPLETED" and .restart_count == 1' show "joulemark-$JOB-r1.h5"
}
