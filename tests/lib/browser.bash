# Drives headless Chromium through WebDriver. Load it after helpers.
#
#   setup_file() { browser_start; }
#   teardown_file() { browser_stop; }
#   @test "..." {
#       browser_open page.html
#       browser_click '#tables th button'
#       [[ $(browser_text h1) == 'Job 1' ]]
#       browser_is_quiet
#   }

# webdriver METHOD PATH [JSON]: print the answer.
webdriver() {
    local answer
    answer=$(curl --silent --show-error --fail-with-body --noproxy '*' \
        --max-time 120 --request "$1" ${3:+--data "$3"} "$BROWSER_URL$2") ||
        { echo "$1 $2 ${3:-}: ${answer:0:600}" >&2 && return 1; }
    echo "$answer"
}

# Print the arguments as JSON strings with commas between. jq is slow to start.
json_strings() {
    local text list=''
    for text; do
        text=${text//\\/\\\\}
        text=${text//\"/\\\"}
        list+=,\"${text//$'\n'/\\n}\"
    done
    echo "${list#,}"
}

browser_capabilities() {
    local flags=(
        --headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update
        --disable-dev-shm-usage '--host-resolver-rules=MAP * ~NOTFOUND'
        --remote-debugging-pipe --hide-scrollbars
        "--user-data-dir=$BATS_FILE_TMPDIR/browser"
    )
    if is_root; then flags+=(--no-sandbox); fi
    printf '%s\n' "${flags[@]}" | jq -Rn --arg binary "$(command -v chromium)" '
        {capabilities: {alwaysMatch: {
            "goog:chromeOptions": {binary: $binary, args: [inputs]},
            "goog:loggingPrefs": {browser: "ALL", performance: "ALL"}}}}'
}

# Without Chromium this starts nothing, and browser_open skips its test.
browser_start() {
    local log=$BATS_FILE_TMPDIR/chromedriver.log session
    command -v chromium >/dev/null && command -v chromedriver >/dev/null ||
        return 0
    HOME=$BATS_FILE_TMPDIR setpriv --pdeathsig TERM \
        chromedriver --port=0 >"$log" 2>&1 3>&- &
    export BROWSER_PID=$! BROWSER_URL
    wait_until grep 'successfully on port [0-9]*\.' "$log"
    BROWSER_URL=http://127.0.0.1:$(grep -oP 'successfully on port \K\d+' "$log")
    session=$(webdriver POST /session "$(browser_capabilities)")
    BROWSER_URL+=/session/$(jq -r .value.sessionId <<<"$session")
}

browser_stop() {
    [[ ${BROWSER_PID:-} ]] || return 0
    webdriver DELETE '' >/dev/null || true
    kill "$BROWSER_PID"
}

devtools() {
    webdriver POST /goog/cdp/execute "{\"cmd\": \"$1\", \"params\": $2}"
}

# browser_resize WIDTH [HEIGHT]
browser_resize() {
    devtools Emulation.setDeviceMetricsOverride "{\"width\": $1,
        \"height\": ${2:-900}, \"deviceScaleFactor\": 1, \"mobile\": false}" \
        >/dev/null
}

# browser_log browser|performance: print what is new in it.
browser_log() {
    webdriver POST /se/log "{\"type\": \"$1\"}"
}

# browser_open FILE [WIDTH]: returns when the page's script has run.
browser_open() {
    [[ ${BROWSER_PID:-} ]] ||
        skip "needs chromium and chromedriver (Debian: chromium-driver)"
    BROWSER_PAGE=file://$(realpath "$1")
    webdriver POST /url '{"url": "about:blank"}' >/dev/null
    browser_resize "${2:-1200}"
    browser_log browser >/dev/null
    browser_log performance >/dev/null
    webdriver POST /url "{\"url\": $(json_strings "$BROWSER_PAGE")}" >/dev/null
}

# browser_eval EXPRESSION [ARGUMENT...]: print its value, as JSON unless text.
browser_eval() {
    local value
    value=$(webdriver POST /execute/sync "{
        \"script\": $(json_strings "return $1"),
        \"args\": [$(json_strings "${@:2}")]}") || return
    jq -rc .value <<<"$value"
}

# browser_text SELECTOR: print the text of each match, with plain spaces.
browser_text() {
    browser_eval '[...document.querySelectorAll(arguments[0])]
        .map(e => (e.innerText ?? e.textContent).replace(/\s+/g, " ").trim())
        .join("\n")' "$1"
}

browser_count() {
    browser_eval 'document.querySelectorAll(arguments[0]).length' "$1"
}

# browser_find SELECTOR [TEXT]: scroll to the first match that has this text,
# and print its id.
browser_find() {
    browser_eval '[...document.querySelectorAll(arguments[0])]
        .filter(e => !arguments[1] || e.textContent == arguments[1]).slice(0, 1)
        .map(e => (e.scrollIntoView({block: "center"}), e))' "$@" |
        grep -oP ':"\K[^"]+' || { echo "no element: $*" >&2 && return 1; }
}

# browser_click SELECTOR [TEXT]: with the mouse, which then stays there.
browser_click() {
    local element
    element=$(browser_find "$@") &&
        webdriver POST "/element/$element/click" '{}' >/dev/null
}

# browser_type SELECTOR TEXT
browser_type() {
    local element
    element=$(browser_find "$1") && webdriver POST "/element/$element/value" \
        "{\"text\": $(json_strings "$2")}" >/dev/null
}

# Since browser_open, the console got nothing and only the page was requested.
browser_is_quiet() {
    local console requests
    console=$(browser_log browser | jq -c .value) || return
    requests=$(browser_log performance | jq -r '.value[].message |
        fromjson.message |
        select(.method == "Network.requestWillBeSent").params.request.url |
        select(. != "data:,")')
    [[ $console == '[]' && $requests == "$BROWSER_PAGE" ]] ||
        { echo "console: $console"$'\n'"requests: $requests" >&2 && false; }
}

# Nothing makes the page wider than the window.
browser_page_fits() {
    [[ $(browser_eval 'document.documentElement.scrollWidth <= innerWidth') == true ]]
}

# browser_screenshot NAME: if SCREENSHOTS names a directory, put a picture of the
# whole page there.
browser_screenshot() {
    local clip
    [[ ${SCREENSHOTS:-} ]] || return 0
    clip=$(browser_eval '(scrollTo(0, 0), {x: 0, y: 0, scale: 1, width: innerWidth,
        height: document.documentElement.scrollHeight})')
    devtools Page.captureScreenshot \
        "{\"clip\": $clip, \"captureBeyondViewport\": true}" |
        jq -r .value.data | base64 -d >"$SCREENSHOTS/$1.png"
}
