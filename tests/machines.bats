#!/usr/bin/env bats
# The installed product on simulated machines, as an ordinary user.
# shellcheck disable=SC2016,SC2154

load helpers
load report
load machine

setup_file() { machine_cluster_start; }
teardown_file() { cluster_stop; }
setup() { enter_workdir; }
teardown() { cluster_settle; }

@test "the simulator counts a task's instructions and the packages' energy" {
    use_machine zen3
    as_user srun --exclusive --joulemark "$MACHINE/control" work read=2e9
    holds 'map(.meter_j | round) | sort == [130, 155]' energy "$(the_report)"
    column "$(the_report)" events/value | jq -e 'any(. == 4e9)'
}
