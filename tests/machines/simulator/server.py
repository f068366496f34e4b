"""The process that is the machine: it serves system calls and `control`."""
import contextlib
import json
import math
import os
import resource
import select
import shutil
import signal
import socket
import struct
import sys
from pathlib import Path

from . import seccomp
from .description import parse_cpus
from .kernel import Kernel
from .workload import CORE_RATES, Work

TICK_S = 0.02
IDLE_TICK_S = 0.1
WORK_DEFAULTS = {
    "seconds": "1",
    "read": "0",
    "write": "0",
    "flops": "0",
    "cpus": "",
    "foreign": "",
}


def lineage_of(pid: int) -> list[int]:
    lineage = []
    while pid not in (0, os.getpid()):
        status = seccomp.status_of(pid)
        lineage.append(int(status["NSpid"][-1]))
        pid = int(status["PPid"][0]) if lineage[-1] != 1 else 0
    return lineage


class Server:
    def __init__(self, directory: Path, machine: list[str]) -> None:
        self.directory = directory
        directory.mkdir(exist_ok=True)
        self.kernel = Kernel(directory, machine[0], machine[1:])
        shutil.copy(Path(__file__).with_name("control"), directory)
        (directory / "socket").unlink(missing_ok=True)
        self.door = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.door.bind(str(directory / "socket"))
        (directory / "socket").chmod(0o666)
        self.door.listen(128)
        self.workers: dict[socket.socket, Work] = {}
        self.next_tick_s = 0.0

    def _start_work(self, link: socket.socket, pid: int, words: list[str]) -> None:
        settings = WORK_DEFAULTS | dict(word.split("=") for word in words)
        if settings.keys() != WORK_DEFAULTS.keys():
            raise ValueError(f"work takes only {', '.join(WORK_DEFAULTS)}")
        workload = self.kernel.workload
        online = workload.description.online
        bound = [cpu for cpu in os.sched_getaffinity(pid) if cpu in online]
        work = Work(
            lineage=[] if settings["foreign"] else lineage_of(pid),
            cpus=parse_cpus(settings["cpus"]) or bound or online,
            rates=CORE_RATES
            | {k: float(settings[k]) for k in ("read", "write", "flops")},
            start_s=workload.now_s,
            end_s=workload.now_s + float(settings["seconds"]),
        )
        workload.works.append(work)
        self.workers[link] = work
        self.next_tick_s = workload.now_s + TICK_S
        if work.end_s == math.inf:
            link.send(b"ok")

    def _obey(self, link: socket.socket) -> None:
        peer = link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        pid, uid, _ = struct.unpack("iII", peer)
        command, *words = link.recv(65536).decode().split("\0")
        if command == "work":
            self._start_work(link, pid, words)
        elif command == "known":
            link.send(f"ok {json.dumps(self.kernel.workload.known())}\n".encode())
        elif command == "load" and uid == os.geteuid():
            old, self.kernel = self.kernel, Kernel(self.directory, words[0], words[1:])
            for pipe in list(old.pipes):
                old.close(pipe)
            link.send(b"ok")
        else:
            raise ValueError(f"you cannot {command}")

    def _admit(self) -> None:
        link, _ = self.door.accept()
        try:
            self._obey(link)
        except (OSError, LookupError, ValueError) as failure:
            with contextlib.suppress(OSError):
                link.send(f"failed {failure!r}".encode())

    def _tick(self) -> None:
        """A worker hears of its end only when the files show all of its work."""
        now_s = self.kernel.workload.now_s
        if now_s < self.next_tick_s:
            return
        self.next_tick_s = now_s + (TICK_S if self.workers else IDLE_TICK_S)
        # A test's directory may be removed before its last process has ended.
        with contextlib.suppress(FileNotFoundError):
            self.kernel.tree.update()
        for link, work in list(self.workers.items()):
            if work.end_s <= now_s:
                del self.workers[link]
                with contextlib.suppress(OSError):
                    link.send(b"ok")

    def _answer(self, listener: int) -> None:
        with contextlib.suppress(OSError):
            call = seccomp.Call(listener)
            try:
                self.kernel.answer(call)
            except OSError:
                call.leave_to_kernel()

    def serve_once(self, listener: int) -> bool:
        """False when no process is left on the machine."""
        poll = select.poll()
        for source in listener, self.door.fileno():
            poll.register(source, select.POLLIN)
        for end in *self.kernel.pipes, *(link.fileno() for link in self.workers):
            poll.register(end, 0)
        ready = dict(poll.poll(1000 * (TICK_S if self.workers else IDLE_TICK_S)))
        self.kernel.workload.advance()
        for pipe in ready.keys() & self.kernel.pipes.keys():
            self.kernel.close(pipe)
        for link, work in self.workers.items():
            if link.fileno() in ready:
                work.end_s = min(work.end_s, self.kernel.workload.now_s)
                self.next_tick_s = 0
        self._tick()
        if ready.get(listener, 0) & select.POLLIN:
            self._answer(listener)
        if self.door.fileno() in ready:
            self._admit()
        return not ready.get(listener, 0) & select.POLLHUP


def start_command(command: list[str]) -> tuple[int, int]:
    """Returns its pid, and the descriptor on which its calls arrive."""
    ours, theirs = socket.socketpair()
    pid = os.fork()
    if pid == 0:
        for number in signal.SIGPIPE, signal.SIGXFSZ:
            signal.signal(number, signal.SIG_DFL)
        socket.send_fds(theirs, [b"."], [seccomp.install_filter()])
        os.execvp(command[0], command)
    theirs.close()
    return pid, socket.recv_fds(ours, 1, 1)[1][0]


def be_machine(
    directory: Path, machine: list[str], command: list[str], report: int
) -> None:
    inherited = [int(fd) for fd in os.listdir("/proc/self/fd") if int(fd) != report]
    inherited = [fd for fd in inherited if os.path.exists(f"/proc/self/fd/{fd}")]
    own_umask = os.umask(0o022)
    server = Server(directory.resolve(), machine)
    seccomp.adopt_orphans()
    os.umask(own_umask)
    pid, listener = start_command(command)
    os.umask(0o022)
    os.setsid()
    # Whoever waits for the end of the command's output must not wait for us.
    for fd in inherited:
        os.dup2(server.kernel.log.fileno(), fd)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    is_used = True
    while is_used or pid:
        is_used = server.serve_once(listener)
        with contextlib.suppress(ChildProcessError):
            ended, status = os.waitpid(-1, os.WNOHANG)
            if pid and ended == pid:
                code, pid = os.waitstatus_to_exitcode(status), 0
                with contextlib.suppress(BrokenPipeError):
                    os.write(report, bytes([code if code >= 0 else 128 - code]))


def run(directory: Path, machine: list[str], command: list[str]) -> int:
    """Returns the command's status, while the machine goes on for its daemons."""
    outcome, report = os.pipe()
    if os.fork() == 0:
        os.close(outcome)
        be_machine(directory, machine, command, report)
        sys.exit(0)
    os.close(report)
    return (os.read(outcome, 1) or b"\1")[0]
