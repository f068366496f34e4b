# Drives headless Chromium through WebDriver, or Firefox if JOULEMARK_BROWSER is
# "firefox". Load it after helpers.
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
        --header 'Content-Type: application/json' \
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

is_firefox() {
    [[ ${JOULEMARK_BROWSER:-} == firefox ]]
}

require_chromium() {
    ! is_firefox || skip "needs Chromium's DevTools"
}

firefox_capabilities() {
    jq -n --arg saved "$BROWSER_SAVED" '{capabilities: {alwaysMatch: {
        "moz:firefoxOptions": {args: ["-headless"], prefs: {
            "network.dns.disabled": true, "network.proxy.type": 0,
            "network.captive-portal-service.enabled": false,
            "network.connectivity-service.enabled": false,
            "browser.download.folderList": 2, "browser.download.dir": $saved,
            "browser.download.alwaysOpenPanel": false,
            "browser.download.viewableInternally.enabledTypes": ""}}}}}'
}

chromium_capabilities() {
    local flags=(
        --headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update
        --disable-dev-shm-usage '--host-resolver-rules=MAP * ~NOTFOUND'
        --remote-debugging-pipe --hide-scrollbars
        "--user-data-dir=$BATS_FILE_TMPDIR/browser"
    )
    if is_root; then flags+=(--no-sandbox); fi
    printf '%s\n' "${flags[@]}" | jq -Rn --arg binary "$(command -v chromium)" \
        --arg saved "$BROWSER_SAVED" '
        {capabilities: {alwaysMatch: {
            "goog:chromeOptions": {binary: $binary, args: [inputs], prefs: {
                "download.default_directory": $saved,
                "profile.default_content_setting_values.automatic_downloads": 1}},
            "goog:loggingPrefs": {browser: "ALL", performance: "ALL"}}}}'
}

# Without the browser this starts nothing, and browser_open skips its test.
browser_start() {
    local log=$BATS_FILE_TMPDIR/driver.log session browser=chromium
    local driver=(chromedriver --port=0)
    local port='(successfully on port |Listening on 127.0.0.1:)\K\d+(?=\.?$)'
    if is_firefox; then
        browser=firefox driver=(geckodriver --port=0 --websocket-port=0)
    fi
    command -v "$browser" >/dev/null && command -v "${driver[0]}" >/dev/null ||
        return 0
    export BROWSER_SAVED=$BATS_FILE_TMPDIR/saved
    mkdir "$BROWSER_SAVED"
    HOME=$BATS_FILE_TMPDIR setpriv --pdeathsig TERM "${driver[@]}" >"$log" 2>&1 3>&- &
    export BROWSER_PID=$! BROWSER_URL
    wait_until grep -P "$port" "$log"
    BROWSER_URL=http://127.0.0.1:$(grep -oP "$port" "$log")
    session=$(webdriver POST /session "$("${browser}_capabilities")")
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
    if is_firefox; then
        webdriver POST /window/rect "{\"width\": $1, \"height\": ${2:-900}}" >/dev/null
        return
    fi
    devtools Emulation.setDeviceMetricsOverride "{\"width\": $1,
        \"height\": ${2:-900}, \"deviceScaleFactor\": 1, \"mobile\": false}" \
        >/dev/null
}

# browser_log browser|performance: print what is new in it.
browser_log() {
    is_firefox ||
        webdriver POST /se/log "{\"type\": \"$1\"}"
}

# browser_open FILE [WIDTH]: returns when the page's script has run.
browser_open() {
    [[ ${BROWSER_PID:-} ]] ||
        skip "needs chromium and chromedriver (Debian: chromium-driver), or geckodriver"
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

# browser_pointer mouse|touch SELECTOR FROM_X [TO_X]: press in the first match,
# so many pixels right of its middle, move, and let go.
browser_pointer() {
    local element
    # A mouse that rests over the page would point at whatever scrolls by.
    webdriver POST /actions '{"actions": [{"type": "pointer", "id": "mouse",
        "actions": [{"type": "pointerMove", "x": 0, "y": 0}]}]}' >/dev/null
    element=$(browser_find "$2") || return
    webdriver POST /actions "$(jq -n --arg type "$1" --arg id "$element" \
        --argjson from "$3" --argjson to "${4:-$3}" '
        def move($x): {type: "pointerMove", x: $x, y: 0,
            origin: {"element-6066-11e4-a52e-4f735466cecf": $id}};
        {actions: [{type: "pointer", id: $type, parameters: {pointerType: $type},
            actions: [move($from), {type: "pointerDown", button: 0}, move($to),
                {type: "pointerUp", button: 0}]}]}')" >/dev/null
}

# browser_press SELECTOR KEY...: left, right, down or enter, or a character.
browser_press() {
    local -A codes=([left]='\ue012' [right]='\ue014' [down]='\ue015' [enter]='\ue007')
    local key actions=''
    browser_eval 'document.querySelector(arguments[0]).focus()' "$1" >/dev/null
    for key in "${@:2}"; do
        key="\"value\": \"${codes[$key]:-$key}\""
        actions+=", {\"type\": \"keyDown\", $key}, {\"type\": \"keyUp\", $key}"
    done
    webdriver POST /actions "{\"actions\": [{\"type\": \"key\", \"id\": \"keys\",
        \"actions\": [${actions#,}]}]}" >/dev/null
}

# browser_save SELECTOR svg|csv FILE: click that button, and keep what it saves.
browser_save() {
    browser_click "$1 .save button" "Save ${2^^}" || return
    wait_until browser_has_saved "$2"
    mv "$BROWSER_SAVED"/*."$2" "$3"
}

# Firefox makes an empty file first.
browser_has_saved() {
    [[ $(find "$BROWSER_SAVED" -name "*.$1" -size +0) ]]
}

# browser_print FILE: as a PDF, on upright A4. What is too wide is cut off.
browser_print() {
    webdriver POST /print '{"page": {"width": 21, "height": 29.7}, "shrinkToFit": false}' |
        jq -r .value | base64 -d >"$1"
}

# browser_prefer light|dark
browser_prefer() {
    devtools Emulation.setEmulatedMedia \
        "{\"features\": [{\"name\": \"prefers-color-scheme\", \"value\": \"$1\"}]}" >/dev/null
}

# shows SELECTOR PATTERN: the text of the matches fits the extended regex.
shows() {
    local text
    text=$(browser_text "$1")
    [[ $text =~ $2 ]] || { echo "$1: $text" && false; }
}

# Since browser_open, the console got nothing and only the page was requested.
# Firefox's driver has no such logs.
browser_is_quiet() {
    local console requests
    ! is_firefox || return 0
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
    if is_firefox; then
        webdriver GET /moz/screenshot/full | jq -r .value | base64 -d >"$SCREENSHOTS/$1.png"
        return
    fi
    clip=$(browser_eval '(scrollTo(0, 0), {x: 0, y: 0, scale: 1, width: innerWidth,
        height: document.documentElement.scrollHeight})')
    devtools Page.captureScreenshot \
        "{\"clip\": $clip, \"captureBeyondViewport\": true}" |
        jq -r .value.data | base64 -d >"$SCREENSHOTS/$1.png"
}
