# Turns calls.txt into wrappers.c: a table of the calls, and for each call the
# macros that describe it. The code is in wrapper_template.h, which says what
# each macro means.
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

function flags(call,    kinds, i) {
    split("sync collective init finalize", kinds, " ")
    for (i = 1; i <= 4; i++)
        if (has(traits[call], kinds[i]))
            return kinds[i]
    return "none"
}

# A parameter's name gives its type. Any other is a handle or an address.
function typed(call, name,    width) {
    width = has(traits[call], "large") ? "AS_INT64" : "AS_INT"
    if (name ~ /counts$/)
        return width "_ARRAY(" name ")"
    if (name ~ /count$/)
        return width "(" name ")"
    if (name == "elements")
        return "AS_INT64(" name ")"
    if (has("source dest root target partitions", name))
        return "AS_INT(" name ")"
    return name
}

function join(list, prefix,    text) {
    text = list
    gsub(/ /, ", " prefix, text)
    return text == "" ? "" : prefix text
}

function define(macro, value) {
    print "#define " macro (value == "" ? "" : " " value)
    undefines = undefines "#undef " macro "\n"
}

function define_each(prefix, list,    words, count, i) {
    count = split(list, words, " ")
    for (i = 1; i <= count; i++)
        if (words[i] !~ /^\+/)
            define(prefix words[i], "")
}

function define_parameters(list) {
    define("PARAMETERS", list == "" ? "void" : join(list, "word "))
    define("ARGUMENTS", join(list))
    define("PARAMETERS_AND", list == "" ? "" : "PARAMETERS,")
    define("ARGUMENTS_AND", list == "" ? "" : "ARGUMENTS,")
    define_each("TAKES_", list)
}

function define_rule(call,    rule, words, count, i, list) {
    rule = before_parenthesis(rules[call])
    define("RULE_" (rule == "" ? "none" : rule), "")
    count = split(inside(rules[call]), words, " ")
    for (i = 1; i <= count; i++)
        list = list (i > 1 ? ", " : "") typed(call, words[i])
    define("BYTES", rule == "" ? "0" : "bytes_" rule "(" list ")")
    define("BYTES_COUNT", words[1])
    define("BYTES_TYPE", words[2])
}

function write_call(call) {
    undefines = ""
    define("NAME", names[call])
    define("LOWER_NAME", tolower(names[call]))
    define("NUMBER", call)
    define_parameters(parameters[call])
    define_each("IS_", traits[call])
    define_rule(call)
    print "#include \"pmpi/wrapper_template.h\""
    print undefines
}

function write_table(    call) {
    print "static const struct call_description calls[] = {"
    for (call = 0; call < call_count; call++)
        print "    {\"MPI_" names[call] "\", FLAGS_" flags(call) "},"
    print "};\n"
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
    print "#include \"pmpi/wrappers.h\"\n"
    write_table()
    for (i = 0; i < call_count; i++)
        write_call(i)
}
