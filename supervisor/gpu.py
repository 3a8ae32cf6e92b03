"""NVIDIA GPUs through NVML: which there are, and what a job's own processes do on them."""

import ctypes
from collections.abc import Collection
from contextlib import suppress
from glob import glob
from typing import Any

_DEVICES = ("/dev/nvidia*", "/dev/dxg", "/dev/infiniband", "/proc")  # newer drivers name their threads in /proc


def gpu_devices() -> list[str]:
    """What a confined job must be able to write, to use a card."""
    return [found for pattern in _DEVICES for found in glob(pattern)]


def _nvml() -> Any:
    import pynvml  # only where there is a GPU to ask about

    pynvml.nvmlInit()
    return pynvml


def installed_gpus() -> list[str]:
    """UUIDs, in NVML's order, which is that of the PCI bus."""
    try:
        ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        return []
    with suppress(Exception):  # a driver that does not answer gives no GPUs to CUDA either
        nvml = _nvml()
        devices = map(nvml.nvmlDeviceGetHandleByIndex, range(nvml.nvmlDeviceGetCount()))
        return [nvml.nvmlDeviceGetUUID(device) for device in devices]
    return []


def visible_gpus(setting: str | None) -> list[str]:
    """Those that CUDA_VISIBLE_DEVICES leaves. As for CUDA, the list ends at the first entry that names none."""
    installed = installed_gpus()
    if setting is None or not installed:
        return installed
    visible: list[str] = []
    for entry in map(str.strip, setting.split(",")):
        named = [
            uuid
            for index, uuid in enumerate(installed)
            if entry == str(index) or (entry[4:] and uuid.startswith(entry))
        ]
        if not named and not entry.startswith("MIG-"):
            break
        visible.append(named[0] if named else entry)
    return list(dict.fromkeys(visible))


class GpuMeter:
    def __init__(self, uuids: Collection[str]) -> None:
        self._seen_until = dict.fromkeys(uuids, 0)
        self._library: Any = None

    def share(self, pids: Collection[int]) -> float | None:
        """The cards' worth of compute that these processes used since the last call; None if it cannot be told."""
        shares = [self._share_of(uuid, pids) for uuid in self._seen_until]
        return sum(filter(None, shares)) or (None if None in shares else 0.0)

    def is_readable(self) -> bool:
        with suppress(Exception):
            nvml = _nvml()
            for uuid in self._seen_until:
                self._samples(nvml, nvml.nvmlDeviceGetHandleByUUID(uuid), 0)
            return True
        return False

    def _share_of(self, uuid: str, pids: Collection[int]) -> float | None:
        try:
            nvml = self._library = self._library or _nvml()
            device = nvml.nvmlDeviceGetHandleByUUID(uuid)
            samples = self._samples(nvml, device, self._seen_until[uuid])
            self._seen_until[uuid] = max([self._seen_until[uuid], *(sample.timeStamp for sample in samples)])
            if own := [sample for sample in samples if sample.pid in pids]:
                return float(max(max(each.smUtil, each.encUtil, each.decUtil) for each in own) / 100)
            holders = {process.pid for process in nvml.nvmlDeviceGetComputeRunningProcesses(device)}
        except Exception:  # whatever goes wrong with telemetry makes it unknown, and must not take the warden down
            return None
        # In a container, or under MPS, the card knows the job's processes by other pids than it does itself.
        strangers = holders | {sample.pid for sample in samples}
        return None if strangers and strangers.isdisjoint(pids) else 0.0

    @staticmethod
    def _samples(nvml: Any, device: Any, since: int) -> list[Any]:
        try:
            return list(nvml.nvmlDeviceGetProcessUtilization(device, since))
        except nvml.NVMLError as error:
            if error.value in (nvml.NVML_ERROR_NOT_FOUND, nvml.NVML_SUCCESS):  # both mean that there are none
                return []
            raise
