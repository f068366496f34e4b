"""What has happened on the machine, as a function of the time.

The machine draws its described watts while any work runs, and next to nothing
otherwise. So the totals do not depend on how long a job takes to start or end.
"""
import time
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatch

from .description import Description

IDLE_SHARE = 1e-4
# For each second of a work, besides its own rates.
CORE_RATES = {"seconds": 1.0, "cycles": 2.5e9, "instructions": 4e9}
QUANTITIES = [*CORE_RATES, "read", "write", "flops"]


@dataclass
class Work:
    lineage: list[int]  # the process and its ancestors, in their own namespace
    cpus: list[int]
    rates: dict[str, float]
    start_s: float
    end_s: float


class Workload:
    def __init__(self, description: Description) -> None:
        self.description = description
        self.works: list[Work] = []
        self.boot_s = self.now_s = time.monotonic()

    def advance(self) -> None:
        self.now_s = time.monotonic()

    def busy_s(self) -> float:
        total_s = reached_s = 0.0
        for work in self.works:
            end_s = min(work.end_s, self.now_s)
            total_s += max(end_s - max(work.start_s, reached_s), 0)
            reached_s = max(reached_s, end_s)
        return total_s

    def joules(self, domain: str, index: int) -> float:
        powered_s = self.busy_s() + IDLE_SHARE * (self.now_s - self.boot_s)
        return self.description.watts[domain][index] * powered_s

    def totals(self, counts: Callable[[Work, int], bool]) -> dict[str, float]:
        """The quantities of each work on each of its CPUs that `counts` takes."""
        totals = dict.fromkeys(QUANTITIES, 0.0)
        for work in self.works:
            share = sum(counts(work, cpu) for cpu in work.cpus) / len(work.cpus)
            seconds = share * (min(work.end_s, self.now_s) - work.start_s)
            for name, rate in work.rates.items():
                totals[name] += rate * seconds
        return totals

    def socket_totals(self, socket: int) -> dict[str, float]:
        return self.totals(lambda _, cpu: self.description.socket_of(cpu) == socket)

    def known(self) -> dict[str, object]:
        sockets = [self.socket_totals(s) for s in range(self.description.sockets)]
        watts = self.description.watts
        return {
            "busy_s": self.busy_s(),
            "watts": watts,
            "joules": {d: [w * self.busy_s() for w in watts[d]] for d in watts},
            "read_bytes": [totals["read"] for totals in sockets],
            "write_bytes": [totals["write"] for totals in sockets],
        }


class Fault:
    """What the `fault` setting does to the counter of this name."""

    def __init__(self, workload: Workload, name: str) -> None:
        self.workload = workload
        self.kind, self.after_s = "", 0.0
        self.last_good: int | None = None
        for fault in workload.description.listed("fault"):
            kind, pattern, *after = fault.split(":")
            if kind not in ("stuck", "backwards", "vanish", "leap", "ones"):
                raise ValueError(f"there is no fault {kind}")
            if fnmatch(name, pattern):
                self.kind, self.after_s = kind, float(after[0]) if after else 0.0

    def distort(self, count: int, leap: int) -> int | None:
        """None if the counter is gone. `leap` is a step that it cannot make."""
        is_sound = not self.kind or self.workload.busy_s() < self.after_s
        if is_sound or self.last_good is None:
            self.last_good = count
        if is_sound:
            return count
        return {
            "stuck": self.last_good,
            "backwards": max(self.last_good - (count - self.last_good) // 2, 0),
            "vanish": None,
            "leap": count + leap,
            "ones": 2**64 - 1,
        }[self.kind]
