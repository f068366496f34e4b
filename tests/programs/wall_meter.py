"""Drives simulated energy meters by the clock, until it is killed.

usage: wall_meter.py NODE_ROOT...

A node draws IDLE_W, and BUSY_W more for each file in NODE_ROOT/busy that was
touched in the last FRESH_S.
"""
import sys
import time
from pathlib import Path

IDLE_W = 100
BUSY_W = 50
FRESH_S = 0.5
PERIOD_S = 0.02


def is_working(marker: Path) -> bool:
    return time.time() - marker.stat().st_mtime < FRESH_S


def main() -> None:
    joules = {Path(root): 0.0 for root in sys.argv[1:]}
    last_s = time.monotonic()
    while True:
        time.sleep(PERIOD_S)
        now_s = time.monotonic()
        for root in joules:
            busy = sum(map(is_working, (root / "busy").iterdir()))
            joules[root] += (IDLE_W + BUSY_W * busy) * (now_s - last_s)
            zone = root / "sys/class/powercap/intel-rapl:0"
            (zone / "next").write_text(f"{joules[root] * 1e6:.0f}\n", encoding="ascii")
            (zone / "next").replace(zone / "energy_uj")
        last_s = now_s


if __name__ == "__main__":
    main()
