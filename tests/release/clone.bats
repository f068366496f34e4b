#!/usr/bin/env bats
# Installed from a git clone of the last commit, which is then deleted.

load ../lib/helpers
load ../lib/report
load ../lib/install

INSTALLED=$BATS_FILE_TMPDIR/prefix

setup_file() {
    local clone=$BATS_FILE_TMPDIR/clone
    [[ -e $SOURCE_DIR/.git ]] || return 0
    mkdir -p "$INSTALLED/etc"
    open_path_to "$INSTALLED"
    echo "# the site's own" >"$INSTALLED/etc/joulemark.conf"
    # git takes no option for a repository of another user's.
    git config --file "$clone.config" safe.directory '*'
    GIT_CONFIG_GLOBAL=$clone.config quietly git clone "$SOURCE_DIR" "$clone"
    cd "$clone" || return
    quietly autoreconf -i
    quietly ./configure --prefix="$INSTALLED" "$SLURM_OPTION"
    quietly make -j"$(nproc)"
    (umask 077 && quietly make install)
    git status --porcelain >"$BATS_FILE_TMPDIR/status"
    cd / && rm -rf "$clone"
    JOULEMARK_PREFIX=$INSTALLED cluster_start
}

teardown_file() { cluster_stop; }
setup() { require_git_clone && enter_workdir; }
teardown() { [[ -z ${CLUSTER_DIR:-} ]] || cluster_settle; }

@test "srun --joulemark and joulemark run profile an MPI program" {
    build_solver
    srun_does_the_main_job
    run_does_the_main_job
    doctor_is_content
}

@test "make install leaves the site's configuration, and brings a sample" {
    [[ $(cat "$INSTALLED"/etc/*) == "# the site's own" ]]
    grep -x '#default = off' "$INSTALLED/share/joulemark/joulemark.conf"
    grep -xF "optional $INSTALLED/lib/slurm/joulemark.so" \
        "$INSTALLED/share/joulemark/plugstack.conf"
}

@test "the installer's umask closes nothing to users" {
    [[ $(find "$INSTALLED" ! -perm -o=r -printf %f) == joulemark-merge ]]
}

@test "git ignores all that the build makes" {
    run -1 grep . "$BATS_FILE_TMPDIR/status"
}
