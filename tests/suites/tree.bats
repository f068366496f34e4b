#!/usr/bin/env bats
# A job of more nodes than the gatherer hears from directly, or can hold at once.
# Three of its collectors are real, and the other nodes are made up.

load ../lib/helpers
load ../lib/report
load ../lib/archive

@test "1,000 nodes' parts come up the tree, and the user's directory gets one file" {
    require_root "for a mount namespace"
    enter_workdir
    make_archive "$BATS_TEST_TMPDIR/archive"
    printf '%s\n' "archive_user = $OWNER_ID" "[collect]" \
        "spool = $BATS_TEST_TMPDIR/spool/%n" "spool_limit = 1M" >>"$JOULEMARK_CONF"
    "$TESTS_DIR/bench/many-nodes" "$JOULEMARK_BUILD" "$JOULEMARK_PREFIX" \
        "$JOULEMARK_CONF" 1000 1 n1 n65 n66
    [[ $(ls -A) == joulemark-4242.h5 ]]
    holds 'map(.node) == [range(1; 1001) | "n\(.)"]' nodes joulemark-4242.h5
    # The real nodes ran no step.
    holds 'length == 997' ranks joulemark-4242.h5
    holds .complete show joulemark-4242.h5
    holds 'length == 1000' nodes "$(find "$ARCHIVE" -name '*.h5')"
    [[ -z $(find "$BATS_TEST_TMPDIR/spool" "$ARCHIVE/.incoming" -mindepth 2) ]]
}
