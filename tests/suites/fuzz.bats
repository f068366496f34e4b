#!/usr/bin/env bats

load ../lib/helpers

@test "each fuzz target is clean for a short, seeded run" {
    run -0 make -C "$JOULEMARK_BUILD" -s -j"$(nproc)" fuzz
    [[ $(grep -c 'DONE.* cov: [1-9]' <<<"$output") == 7 ]]
}
