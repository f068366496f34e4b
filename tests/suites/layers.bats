# The linter's check that directories are layers, on small trees.

load ../lib/helpers

# includes FILE HEADER: make both, and let the first include the second.
includes() {
    local header=${2/#jm/include/jm}
    mkdir -p "${1%/*}" "${header%/*}"
    touch "$header"
    echo "#include \"$2\"" >>"$1"
}

setup() {
    enter_workdir
    CHECK=("$SOURCE_DIR/scripts/check-layers" .)
    includes agg/cli/main.c agg/view/view.h
    includes agg/view/view.c agg/report/reader.h
    includes agg/report/reader.c common/array.h
    includes common/array.c jm/error.h
    includes spank/plugin/plugin.c common/array.h
    includes pmpi/call.c pmpi/call.h
}

@test "layers pass" {
    run -0 "${CHECK[@]}"
    [[ -z $output ]]
}

@test "a cycle through three directories is refused, with its includes" {
    includes agg/report/writer.c agg/cli/command.h
    run -1 "${CHECK[@]}"
    [[ $output == *"agg/report/writer.c includes agg/cli/command.h"* ]]
    [[ $output == *"agg/view/view.c includes agg/report/reader.h"* && $output != *common/* ]]
}

@test "a cycle is found however the header is named" {
    echo '#include "../../common/array.h"' >include/jm/config.h
    run -1 "${CHECK[@]}"
    [[ $output == *"common/array.c includes include/jm/error.h"* ]]
}

@test "agg and spank may not include each other, even without a cycle" {
    includes agg/cli/run.c spank/plugin/plugin.h
    includes spank/probe/main.c agg/view/view.h
    run -1 "${CHECK[@]}"
    [[ $output == *"agg/cli/run.c includes spank/"* && $output == *"spank/probe/main.c includes agg/"* ]]
}
