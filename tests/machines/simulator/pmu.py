"""A PMU, from a section of kind `core` or `uncore`.

A line `EVENT,...:UMASK[:CONFIG1] = FORMULA` gives an encoding as perf's JSON
tables spell it, and what it counts of the workload's quantities. `+UMASK` is one
bit of a mask whose bits add up. `hardware:N` and `cache:N` are generic events.
"""
from configparser import SectionProxy

from .description import Description, format_cpus, parse_cpus

TYPE_HARDWARE, TYPE_CACHE, TYPE_RAW = 0, 3, 4
FIRST_DYNAMIC_TYPE = 11


class Pmu:
    def __init__(self, name: str, section: SectionProxy, cpus: list[int]) -> None:
        self.name, self.section, self.cpus = name, section, cpus
        self.is_core = section["kind"] == "core"
        self.type = TYPE_RAW
        self.traffic_share = 1.0
        self.cpumask: list[int] = []

    def prefixed(self, prefix: str) -> dict[str, str]:
        return {
            key.removeprefix(prefix): value
            for key, value in self.section.items()
            if key.startswith(prefix)
        }

    def files(self) -> dict[str, str]:
        files = {"type": str(self.type)}
        if not self.is_core:
            files["cpumask"] = format_cpus(self.cpumask)
        elif self.name != "cpu":
            files["cpus"] = format_cpus(self.cpus)
        for name, bits in self.prefixed("format.").items():
            files[f"format/{name}"] = bits
        for name, text in self.prefixed("alias.").items():
            for suffix, value in zip(("", ".scale", ".unit"), text.split()):
                files[f"events/{name}{suffix}"] = value
        return files

    def decode(self, config: int) -> tuple[int, int, int]:
        """The event, its mask, and the bits that belong to neither."""
        formats = self.prefixed("format.")
        fields = []
        for spec in formats["event"], formats.get("umask", formats.get("rdwrmask", "")):
            bits = parse_cpus(spec.removeprefix("config:"))
            fields.append(sum((config >> bit & 1) << i for i, bit in enumerate(bits)))
            config &= ~sum(1 << bit for bit in bits)
        return fields[0], fields[1], config

    def formula(self, config: int, config1: int) -> str | None:
        event, umask, rest = self.decode(config)
        if rest and not self.is_core:
            return None
        terms = []
        for key, formula in self.section.items():
            if not key.startswith("0x"):
                continue
            events, mask, extra = (key.split(":") + ["0", "0"])[:3]
            if event not in (int(text, 16) for text in events.split(",")):
                continue
            if int(extra, 16) != config1:
                continue
            if mask.startswith("+") and umask & int(mask, 16):
                terms.append(f"({formula})")
            elif umask == int(mask, 16):
                return formula
        return "+".join(terms) or None


def copies_of(section: SectionProxy, description: Description) -> list[Pmu]:
    """`copies` are on each socket; with `socket_each`, a socket has its own."""
    online = description.online
    if "cpus" in section:
        online = [cpu for cpu in parse_cpus(section["cpus"]) if cpu in online]
    sockets = range(description.sockets)
    groups = [[s] for s in sockets] if "socket_each" in section else [list(sockets)]
    copies = section.getint("copies", 1)
    populated = section.getint("populated", copies)
    pmus: list[Pmu] = []
    for group in groups:
        for copy in range(copies):
            name = section.name + (f"_{len(pmus)}" if "copies" in section else "")
            cpus = [cpu for cpu in online if description.socket_of(cpu) in group]
            pmu = Pmu(name, section, cpus)
            # Uneven, so that no one channel stands for the others.
            weights = range(10, 10 + populated)
            pmu.traffic_share = weights[copy] / sum(weights) if copy < populated else 0
            pmu.cpumask = [description.cpus_of(socket)[0] for socket in group]
            if "cpumask" in section:
                pmu.cpumask = parse_cpus(section["cpumask"])
            pmus.append(pmu)
    return pmus


def pmus_of(description: Description) -> list[Pmu]:
    sections = description.sections("core") + description.sections("uncore")
    pmus = [pmu for section in sections for pmu in copies_of(section, description)]
    for index, pmu in enumerate(pmus):
        if pmu.name not in ("cpu", "cpu_core"):
            pmu.type = FIRST_DYNAMIC_TYPE + index
    return pmus
