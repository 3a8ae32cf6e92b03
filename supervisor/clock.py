"""Time that a change of the wall clock cannot stretch."""

import time
from functools import cache
from pathlib import Path

from jevctl.supervisor.records import Origin


@cache
def boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def origin_now() -> Origin:
    return Origin(time.time(), boot_id(), time.clock_gettime(time.CLOCK_BOOTTIME))


def on_this_host(origin: Origin) -> Origin:
    """The same instant by this host's boot clock, so that from now on its wall clock does not matter."""
    return Origin(origin.unix_s, boot_id(), time.clock_gettime(time.CLOCK_BOOTTIME) - seconds_since(origin))


def seconds_since(origin: Origin) -> float:
    """By the boot clock, which counts suspend. After a reboot, or on another host, only UTC is left."""
    if origin.boot_id == boot_id():
        return time.clock_gettime(time.CLOCK_BOOTTIME) - origin.boot_s
    return time.time() - origin.unix_s
