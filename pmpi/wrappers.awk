# Writes the MPI wrappers, as C, from calls.txt.
#
# Each function is wrapped as MPI_Name and as PMPI_Name. The second is what the
# Fortran bindings call, and tools that come before this one.
#
# Reading fills the arrays `names`, `parameters`, `traits` and `rules`, by the
# call's number.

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

function add_both_widths(name, parameter_list, trait_list, rule) {
    add_call(name, parameter_list, trait_list, rule)
    if (has(trait_list, "+c")) {
        sub(/hot/, "", trait_list)
        add_call(name "_c", parameter_list, trait_list " large", rule)
    }
}

function read_entry(entry,    sides, name, list, trait_list, words, count, i) {
    if (entry !~ /^[A-Z][a-z_]*\([a-z_, ]*\)[^()=]*(= [a-z_]+\([^()]*\))?$/)
        fail("cannot read: " entry)
    split(entry, sides, "=")
    name = before_parenthesis(sides[1])
    list = inside(sides[1])
    trait_list = substr(sides[1], index(sides[1], ")") + 1)
    count = split(trait_list, words, " ")
    for (i = 1; i <= count; i++)
        if (!has(TRAITS, words[i]))
            fail(name " has an unknown trait: " words[i])
    add_both_widths(name, list, trait_list, sides[2])
    if (sub(/sync/, "collective", trait_list))
        sub(/hot/, "", trait_list)
    if (has(trait_list, "+I"))
        add_both_widths("I" tolower(name), list " request", trait_list, sides[2])
    sub(/hot/, "", trait_list)
    if (has(trait_list, "+P"))
        add_both_widths(name "_init",
                        list (has(trait_list, "collective") ? " info" : "") \
                        " request", trait_list " persistent", sides[2])
}

function is(call, trait) {
    return has(traits[call], trait)
}

function takes(call, parameter) {
    return has(parameters[call], parameter)
}

function flags(call,    list) {
    list = traits[call]
    if (has(list, "sync"))
        return "JM_SEGMENT_CALL_COLLECTIVE | JM_SEGMENT_CALL_SYNCHRONISES"
    if (has(list, "collective"))
        return "JM_SEGMENT_CALL_COLLECTIVE"
    if (has(list, "init") || has(list, "finalize"))
        return "JM_SEGMENT_CALL_SETUP"
    return "0"
}

# An argument's value, by its name.
function value(call, name) {
    if (name ~ /counts$/)
        return "(struct counts){" name ", " is(call, "large") "}"
    if (name == "elements" || name ~ /count$/ && is(call, "large"))
        return "(int64_t)" name
    if (name ~ /count$/ || has("source dest root target partitions", name))
        return "(int)" name
    return name
}

function bytes(call,    words, count, i, text) {
    if (rules[call] == "")
        return "0"
    count = split(inside(rules[call]), words, " ")
    for (i = 1; i <= count; i++)
        text = text (i > 1 ? ", " : "") value(call, words[i])
    return "bytes_" before_parenthesis(rules[call]) "(" text ")"
}

function peer_parameter(call,    candidates, i) {
    split("source dest root", candidates, " ")
    for (i = 1; i <= 3; i++)
        if (takes(call, candidates[i]))
            return "(int)" candidates[i]
    return ""
}

function peer(call, translator) {
    if (!peer_parameter(call))
        return "JM_NONE"
    return translator "(comm, " peer_parameter(call) ")"
}

# The parameter that says where the call's message goes, if it sends one.
function receiver(call) {
    if (rules[call] == "")
        return ""
    return takes(call, "dest") ? "dest" : takes(call, "target") ? "target" : ""
}

function receiver_in_world(call) {
    if (receiver(call) == "target")
        return "peer_in_window(win, (int)target)"
    return takes(call, "source") ? "peer_world_rank(comm, (int)dest)" : "peer"
}

function join(list, prefix,    text) {
    text = list
    gsub(/ /, ", " prefix, text)
    return text == "" ? "" : prefix text
}

function declared(list) {
    return list == "" ? "void" : join(list, "word ")
}

function needs_caller(call) {
    return is(call, "sync") || is(call, "finalize")
}

function write_forgetting(call) {
    if (takes(call, "oldcomm") || takes(call, "oldwin"))
        print "    peer_forget_all();"
    if (takes(call, "oldcomm"))
        print "    plain_forget_copy(oldcomm);"
    if (takes(call, "oldtype"))
        print "    bytes_forget_type(oldtype);"
    if (takes(call, "oldrequest"))
        print "    persistent_forget(oldrequest);"
}

# For a call that has succeeded under a known ABI.
function write_accounting(call,    to) {
    to = receiver(call)
    if (is(call, "starts")) {
        print "        persistent_start(record, " \
              (takes(call, "request") ? "1, request" : "(int)length, requests") \
              ");"
    } else if (is(call, "persistent")) {
        print "        persistent_remember(request, " bytes(call) ", " \
              (to ? "(int)" to " >= 0" : "false") ", peer);"
    } else if (takes(call, "copy")) {
        print "        plain_note_copy(comm, copy);"
    } else if (to) {
        print "        if ((int)" to " >= 0)"
        print "            traffic_add_message(record, " receiver_in_world(call) \
              ", " bytes(call) ");"
    } else if (is(call, "sync")) {
        print "        sync_record(record, " call ", " bytes(call) \
              ", comm, ticks, caller);"
    } else {
        print "        call_add(record, &record->bytes, " bytes(call) ");"
    }
}

function write_recording(call, real_call) {
    if (is(call, "init"))
        print "    world_before_init(calls, COUNT_OF(calls));"
    if (is(call, "finalize"))
        print "    world_before_finalize(caller, frame);"
    print "    struct jm_counter_record *record = call_enter(" call ", frame);"
    print "    if (!record)\n        return " real_call ";"
    print "    int peer = " peer(call, "peer_world_rank") ";"
    if (is(call, "poll")) {
        print "    if (call_skips_poll(record, peer))"
        print "        return call_leave(" real_call ");"
    }
    print "    call_start(peer);"
    print "    int result = " real_call ";"
    if (is(call, "poll"))
        print "    call_stop_poll(record);"
    else
        print "    " (is(call, "sync") ? "uint64_t ticks = " : "") \
              "call_stop(record);"
    if (rules[call] != "" || traits[call] ~ /sync|starts|persistent/ ||
        takes(call, "copy")) {
        print "    if (result == 0 && abi.known) {"
        write_accounting(call)
        print "    }"
    }
    if (is(call, "init"))
        print "    if (result == 0)\n        world_after_init(" \
              (takes(call, "newsession") ? "newsession" : "0") ");"
    if (is(call, "finalize"))
        print "    if (result == 0)\n        world_after_finalize(" \
              (takes(call, "session") ? "true" : "false") ");"
    print "    return call_leave(result);"
}

# What both names of a function do. `next` leads to the real one.
function write_recorder(call,    list) {
    list = parameters[call]
    print "\nNOT_INLINED static int record_" names[call] "(" join(list, "word ") \
          (list == "" ? "" : ", ") "bool is_pmpi" \
          (is(call, "uncounted") ? "" : ", word frame") \
          (needs_caller(call) ? ", word caller" : "") ")\n{"
    print "    int (*real)(" declared(list) ") = chain_next(&next[" call \
          "][is_pmpi], &\"PMPI_" names[call] "\"[!is_pmpi]);"
    if (is(call, "hot")) {
        # The plain case takes a counted call to mean that both are known.
        print "    chain_next(&next[" call "][!is_pmpi], &\"PMPI_" names[call] \
              "\"[is_pmpi]);"
    }
    write_forgetting(call)
    if (is(call, "uncounted"))
        print "    return real(" join(list) ");"
    else
        write_recording(call, "real(" join(list) ")")
    print "}"
}

function write_head(type, symbol, list) {
    print "\nEXPORTED " type " " symbol "(" declared(list) ");"
    print type " " symbol "(" declared(list) ")\n{"
}

# `done` is what follows a call that succeeded.
function write_plain_call(call, real_call, indent, done) {
    print indent "if ((record = call_start_plain(shown, " call ", " \
          (peer_parameter(call) ? "peer" : "JM_NONE") ", CALL_FRAME))) {"
    print indent "    int result = " real_call ";"
    print indent "    " (is(call, "sync") ? "uint64_t ticks = " : "") \
          "call_stop_plain(shown, record, jm_segment_cycles());"
    if (done)
        print indent "    if (LIKELY(result == 0))\n" indent "        " done ";"
    print indent "    return result;\n" indent "}"
}

# The rule of a hot call, if it has one, begins with a count and a type.
function bytes_are_known(call,    words) {
    if (rules[call] == "")
        return "true"
    split(inside(rules[call]), words, " ")
    return "bytes_are_known((uint32_t)" words[1] ", " words[2] ", &bytes)"
}

# A call whose bytes are a count of a type, unless `sends_nothing` holds.
function write_plain_block(call, real_call, sends_nothing, done) {
    print "        uint64_t bytes;"
    print "        if (" sends_nothing ") {"
    write_plain_call(call, real_call, "            ")
    print "        } else if (" bytes_are_known(call) ") {"
    write_plain_call(call, real_call, "            ", done)
    print "        }"
}

function write_plain_sync(call, real_call) {
    print "        const struct sync_habit *habit;"
    print "        uint64_t bytes = 0;"
    print "        if (" bytes_are_known(call) " && (habit = sync_find_habit(" \
          call ", bytes, CALL_CALLER))) {"
    print "            if (!habit->phase) {"
    write_plain_call(call, real_call, "                ",
                     "sync_follow_habit(habit, record, ticks)")
    print "            } else if (sync_start_ending(shown, habit, CALL_FRAME)) {"
    print "                return sync_stop_ending(shown, habit, " real_call ");"
    print "            }\n        }"
}

function plain_condition(call,    text) {
    if (!peer_parameter(call))
        return takes(call, "comm") ? "plain_is_open_on(comm)" : "plain_is_open()"
    text = "peer_is_plain(comm, " peer_parameter(call) ", &peer)"
    if (receiver(call) && takes(call, "source"))
        text = text " && peer_is_plain(comm, (int)dest, &to)"
    return text
}

# Reading a receiver back from the segment saves a register, where it is shown.
function write_plain_case(call, real_call,    rule) {
    rule = before_parenthesis(rules[call])
    print "    struct jm_segment_thread *shown = call_self.shown;"
    print "    struct jm_counter_record *record;"
    if (peer_parameter(call))
        print "    int peer;"
    if (receiver(call) && takes(call, "source"))
        print "    int to;"
    print "    if (" plain_condition(call) ") {"
    if (is(call, "sync"))
        write_plain_sync(call, real_call)
    else if (rule == "")
        write_plain_call(call, real_call, "        ")
    else if (receiver(call))
        write_plain_block(call, real_call, "UNLIKELY((int)dest < 0)",
                          "return traffic_add_plain(record, " \
                          (takes(call, "source") ? "to" : "shown->peer") \
                          ", bytes)")
    else if (rule == "bcast")
        write_plain_block(call, real_call, "peer != plain_own_rank",
                          "record->bytes += bytes")
    else if (rule == "message" || rule == "block")
        write_plain_block(call, real_call, "false", "record->bytes += bytes")
    else
        fail(names[call] " cannot be hot: no plain case counts its bytes")
    print "    }"
}

# The usual case of a frequent call is dealt with here, where nothing but MPI is
# called and so few registers need saving.
function write_wrapper(call, is_pmpi,    list, known) {
    list = parameters[call]
    known = "next[" call "][" is_pmpi "]"
    write_head((is(call, "hot") || is(call, "poll") ? "FREQUENT " : "") "int",
               (is_pmpi ? "P" : "") "MPI_" names[call], list)
    if (is(call, "hot"))
        write_plain_case(call, "((int (*)(" declared(list) "))" known ")(" \
                         join(list) ")")
    if (is(call, "poll")) {
        print "    struct jm_segment_thread *shown = call_self.shown;"
        print "    int (*real)(" declared(list) ") = chain_known(&" known ");"
        print "    if (LIKELY(real) && call_enter_untimed(shown, " call ", " \
              peer(call, "peer_if_in_world") ", CALL_FRAME))"
        print "        return call_leave_untimed(shown, real(" join(list) "));"
    }
    print "    return record_" names[call] "(" join(list) \
          (list == "" ? "" : ", ") is_pmpi \
          (is(call, "uncounted") ? "" : ", CALL_FRAME") \
          (needs_caller(call) ? ", CALL_CALLER" : "") ");\n}"
}

# The C wrapper would take the Fortran binding for the caller.
function write_fortran_entry(call, suffix,    list, symbol) {
    list = parameters[call] (parameters[call] == "" ? "" : " ") "error"
    symbol = "mpi_" tolower(names[call]) suffix
    write_head("void", symbol, list)
    print "    static void *binding;"
    print "    void (*real)(" declared(list) ") = chain_next(&binding, \"" \
          symbol "\");"
    print "    call_self.fortran_caller = CALL_RETURN;"
    print "    real(" join(list) ");"
    print "    call_self.fortran_caller = 0;\n}"
}

function write_call(call) {
    write_recorder(call)
    write_wrapper(call, 0)
    write_wrapper(call, 1)
    if (!needs_caller(call) || is(call, "large"))
        return
    write_fortran_entry(call, "_")
    write_fortran_entry(call, "_f08_")
    if (takes(call, "sendbuf"))
        write_fortran_entry(call, "_f08ts_")
}

function write_descriptions(    call) {
    print "\nstatic const struct call_description calls[] = {"
    for (call = 0; call < call_count; call++)
        print "    {\"MPI_" names[call] "\", " flags(call) "},"
    print "};"
    print "_Static_assert(COUNT_OF(calls) <= JM_SEGMENT_CALLS_MAX, \"too many\");"
    print "static void *next[COUNT_OF(calls)][2];"
}

BEGIN {
    call_count = 0
    TRAITS = "poll hot collective sync persistent starts init finalize " \
             "uncounted +I +P +c"
}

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
    count = split("bytes call chain peer persistent sync traffic world", headers, " ")
    for (i = 1; i <= count; i++)
        print "#include \"pmpi/" headers[i] ".h\""
    write_descriptions()
    for (i = 0; i < call_count; i++)
        write_call(i)
}
