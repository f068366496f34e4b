"""press_tab.py SCRIPT TEXT...: print what joulemark's completion offers for each.

Each text is typed into an interactive bash, so that readline splits the words.
"""
import os
import pty
import re
import sys

SETUP = r"""
source /usr/share/bash-completion/bash_completion; source '%s'
spy() {
    _joulemark "$@"
    [[ ${FUNCNAME[1]-} ]] && return
    printf '\036'; printf '%%s\037' "${COMPREPLY[@]}"; printf '\036'
    COMPREPLY=()
}
complete -F spy joulemark; printf '\036\036'
"""
ANSWER = re.compile(b"\x1e(.*?)\x1e", re.DOTALL)


def ask(terminal, keys):
    os.write(terminal, keys.encode())
    seen = b""
    while not ANSWER.search(seen):
        seen += os.read(terminal, 4096)
    return ANSWER.search(seen)[1].decode()


def main(script, *texts):
    pid, terminal = pty.fork()
    if pid == 0:
        os.environ.update(TERM="dumb", INPUTRC="/dev/null", HISTFILE="")
        os.execvp("bash", ["bash", "--norc", "-i"])
    ask(terminal, SETUP % script)
    for text in texts:
        # Ctrl-U clears the line.
        offered = ask(terminal, "\x15" + text + "\t")
        print(" ".join(sorted(set(offered.split("\x1f")) - {""})))
    os.close(terminal)
    os.waitpid(pid, 0)


main(*sys.argv[1:])
