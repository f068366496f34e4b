"""Monitoring groups, which the kernel fills when their directory is made."""
import errno
import shutil
from functools import partial
from pathlib import Path

from .sysfs import Tree

TOP = "sys/fs/resctrl"


class Resctrl:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.groups = tree.root / TOP / "mon_groups"
        self.rmids = int(tree.description.machine.get("rmids", "256"))
        self.is_amd = "AMD" in tree.description.ini["cpuinfo"].get("vendor_id", "")
        tree.write(f"{TOP}/info/L3_MON/num_rmids", self.rmids)
        tree.write(
            f"{TOP}/info/L3_MON/mon_features", "mbm_total_bytes\nmbm_local_bytes"
        )
        self.groups.mkdir()
        self._fill(TOP)

    def _bytes(self, group: str, socket: int) -> float:
        tasks = (self.tree.root / group / "tasks").read_text().replace(",", " ").split()
        socket_of = self.tree.description.socket_of
        totals = self.tree.workload.totals(
            lambda work, cpu: socket_of(cpu) == socket
            and (group == TOP or any(str(pid) in tasks for pid in work.lineage))
        )
        return totals["read"] + totals["write"]

    def _fill(self, group: str) -> None:
        self.tree.write(f"{group}/tasks", "")
        for socket in range(self.tree.description.sockets):
            for scope in "total", "local":
                counter = self.tree.add_counter(
                    f"{group}/mon_data/mon_L3_{socket:02}/mbm_{scope}_bytes",
                    partial(self._bytes, group, socket),
                )
                # AMD has no counter for a group where that has not run.
                if self.is_amd:
                    counter.layout_at_zero = "Unavailable"
                counter.update()

    def make_group(self, path: Path) -> None:
        if path.exists():
            raise OSError(errno.EEXIST, "the group exists")
        if len(list(self.groups.iterdir())) + 1 >= self.rmids:
            raise OSError(errno.ENOSPC, "out of RMIDs")
        self._fill(str(path.relative_to(self.tree.root)))

    def remove_group(self, path: Path) -> None:
        self.tree.counters = [
            c for c in self.tree.counters if path not in c.path.parents
        ]
        shutil.rmtree(path)
