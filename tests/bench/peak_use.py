"""peak_use.py SPOOLS COMMAND...: run the command, and print the most that one node
held at any moment, in memory and in its spool below SPOOLS.

A node's memory is the proportional set size of its collector and all that it
started, and the files in memory that they have open."""

import collections
import contextlib
import os
import pathlib
import subprocess
import sys
import time

NAMES = {"joulemark-colle", "joulemark-merge"}


def memory_bytes():
    sessions = collections.defaultdict(dict)
    for process in pathlib.Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            if (process / "comm").read_text().strip() not in NAMES:
                continue
            held = sessions[os.getsid(int(process.name))]
            rollup = (process / "smaps_rollup").read_text()
            held[process] = 1024 * int(rollup.split("Pss:")[1].split()[0])
            for fd in (process / "fd").iterdir():
                if os.readlink(fd).startswith("/memfd:"):
                    held[fd.stat().st_ino] = fd.stat().st_size
    return max((sum(held.values()) for held in sessions.values()), default=0)


def spool_bytes(spools):
    most = 0
    for spool in spools.glob("*"):
        with contextlib.suppress(OSError):
            most = max(most, sum(path.stat().st_size for path in spool.glob("*/*")))
    return most


def main():
    memory = spool = 0
    with subprocess.Popen(sys.argv[2:]) as command:
        while command.poll() is None:
            memory = max(memory, memory_bytes())
            spool = max(spool, spool_bytes(pathlib.Path(sys.argv[1])))
            time.sleep(0.05)
    print(f"{memory / 1e6:.0f} MB of memory and {spool / 1e6:.0f} MB of spool")
    return command.returncode


sys.exit(main())
