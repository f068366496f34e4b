# Joins source files into the C string `name`.
#
#   awk -v name=NAME -f embed.awk FILE... >NAME.c
#
# A page is one file, so its modules are joined into one and lose their imports.
# They then share a scope: list each after those that it imports.

BEGIN {
    printf "extern const char %s[];\nconst char %s[] =\n", name, name
}

/^import / { importing = 1 }
importing { importing = !/;$/; next }

tolower($0) ~ /<\/(script|style)|<!--/ {
    printf "%s:%d: this would end the page's element\n", FILENAME, FNR \
        >"/dev/stderr"
    exit 1
}

{
    text = ""
    # "?" is escaped because of trigraphs.
    for (rest = $0; match(rest, /["\\?]/); rest = substr(rest, RSTART + 1))
        text = text substr(rest, 1, RSTART - 1) "\\" substr(rest, RSTART, 1)
    printf "\"%s%s\\n\"\n", text, rest
}

END { print ";" }
