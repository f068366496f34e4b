# Writes the MPI wrappers, as C, from calls.txt.
#
# Reading fills the arrays `names`, `parameters`, `traits` and `rules`, by the
# call's number. A binding is a function that writes a wrapper from them, with
# its own way to read an argument.

function fail(message) {
    print FILENAME ": " message | "cat >&2"
    failed = 1
    exit 1
}

function has(list, item) {
    return index(" " list " ", " " item " ") > 0
}

# Returns the words between the first parentheses.
function inside(text) {
    sub(/^[^(]*\(/, "", text)
    sub(/\).*/, "", text)
    gsub(/[ ,]+/, " ", text)
    return text
}

function before_parenthesis(text) {
    sub(/^ +/, "", text)
    sub(/\(.*/, "", text)
    return text
}

function add_call(name, parameter_list, trait_list, rule) {
    names[call_count] = name
    parameters[call_count] = parameter_list
    traits[call_count] = trait_list
    rules[call_count] = rule
    call_count++
}

function read_entry(entry,    sides, name, trait_list, words, count, i) {
    if (entry !~ /^[A-Z][a-z_]*\([a-z_, ]*\)[^()=]*(= [a-z_]+\([^()]*\))?$/)
        fail("cannot read: " entry)
    split(entry, sides, "=")
    name = before_parenthesis(sides[1])
    trait_list = substr(sides[1], index(sides[1], ")") + 1)
    count = split(trait_list, words, " ")
    for (i = 1; i <= count; i++)
        if (!has("poll collective sync init finalize frees_comm +I", words[i]))
            fail(name " has an unknown trait: " words[i])
    add_call(name, inside(sides[1]), trait_list, sides[2])
    if (has(trait_list, "+I")) {
        sub(/sync/, "collective", trait_list)
        add_call("I" tolower(name), inside(sides[1]) " request", trait_list,
                 sides[2])
    }
}

function flags(call,    list) {
    list = traits[call]
    if (has(list, "sync"))
        return "JM_PAGE_CALL_COLLECTIVE | JM_PAGE_CALL_SYNCHRONISES"
    if (has(list, "collective"))
        return "JM_PAGE_CALL_COLLECTIVE"
    if (has(list, "init") || has(list, "finalize"))
        return "JM_PAGE_CALL_SETUP"
    return "0"
}

# The C binding's value of an argument.
function c_value(name) {
    if (name ~ /counts$/)
        return "(const int *)" name
    if (name ~ /types$/)
        return "(const void *)" name
    if (name ~ /count$/ || has("source dest root target", name))
        return "(int)" name
    return name
}

function c_values(list,    words, count, i, text) {
    count = split(list, words, " ")
    for (i = 1; i <= count; i++)
        text = text (i > 1 ? ", " : "") c_value(words[i])
    return text
}

function c_peer(call,    candidates, i) {
    split("source dest root", candidates, " ")
    for (i = 1; i <= 3; i++)
        if (has(parameters[call], candidates[i]))
            return "peer_world_rank(" c_values("comm " candidates[i]) ")"
    return "JM_NONE"
}

function write_poll(peer, real_call) {
    print "    int peer = " peer ";"
    print "    if (call_skips_poll(cell, peer)) {"
    print "        result = " real_call ";"
    print "    } else {"
    print "        call_start(peer);"
    print "        result = " real_call ";"
    print "        call_stop_poll(cell);"
    print "    }"
}

function write_timed(peer, real_call) {
    print "    call_start(" peer ");"
    print "    result = " real_call ";"
    print "    call_stop(cell);"
}

function write_body(call, real_call, peer, bytes) {
    if (has(traits[call], "init"))
        print "    world_before_init(calls, COUNT_OF(calls));"
    if (has(traits[call], "frees_comm"))
        print "    peer_forget_all();"
    print "    struct jm_page_cell *cell = call_enter(" call ");"
    print "    int result;"
    print "    if (!cell)"
    print "        return " real_call ";"
    if (has(traits[call], "poll"))
        write_poll(peer, real_call)
    else
        write_timed(peer, real_call)
    if (bytes != "") {
        print "    if (result == 0 && abi.known)"
        print "        call_add(cell, &cell->bytes, " bytes ");"
    }
    if (has(traits[call], "init"))
        print "    if (result == 0)\n        world_after_init();"
    if (has(traits[call], "finalize"))
        print "    if (result == 0)\n        world_after_finalize();"
    print "    call_leave();"
    print "    return result;"
}

function write_c_wrapper(call,    symbol, passed, declared, bytes) {
    symbol = "MPI_" names[call]
    passed = declared = parameters[call]
    gsub(/ /, ", ", passed)
    gsub(/ /, ", word ", declared)
    declared = declared == "" ? "void" : "word " declared
    if (rules[call] != "")
        bytes = "bytes_" before_parenthesis(rules[call]) \
                "(" c_values(inside(rules[call])) ")"
    print "\nEXPORTED int " symbol "(" declared ");"
    print "int " symbol "(" declared ")\n{"
    print "    static void *next;"
    print "    int (*real)(" declared ") = chain_next(&next, \"" symbol "\");"
    write_body(call, "real(" passed ")", c_peer(call), bytes)
    print "}"
}

function write_descriptions(    call) {
    print "\nstatic const struct call_description calls[] = {"
    for (call = 0; call < call_count; call++)
        print "    {\"MPI_" names[call] "\", " flags(call) "},"
    print "};"
    print "_Static_assert(COUNT_OF(calls) <= JM_PAGE_CALLS_MAX, \"too many\");"
}

BEGIN { call_count = 0 }

/^#/ || /^$/ { next }

/^ / {
    sub(/^ +/, " ")
    pending = pending $0
    next
}

{
    if (pending != "")
        read_entry(pending)
    pending = $0
}

END {
    if (failed)
        exit 1
    read_entry(pending)
    print "/* Generated from calls.txt by wrappers.awk. */"
    count = split("bytes call chain peer world", headers, " ")
    for (i = 1; i <= count; i++)
        print "#include \"pmpi/" headers[i] ".h\""
    write_descriptions()
    for (i = 0; i < call_count; i++)
        write_c_wrapper(i)
}
