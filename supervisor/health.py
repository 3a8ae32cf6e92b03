"""The health rule: from samples of a job's own activity to what it is doing, and whether to end it. No I/O."""

from msgspec import Struct

from jevctl.supervisor.records import Activity, HealthRule, Reading

# Idle jobs are not at zero: a 1 ms poll takes 1% of a core, and a heartbeat file some KiB a second.
CPU_FLOOR = 0.03
IO_FLOOR_BYTES_S = 256 * 1024
GPU_FLOOR = 0.02
_TICKS_S = 0.02  # user and system time are each counted in hundredths


class Sample(Struct):
    """Counters run from the job's start. None: it could not be read."""

    at_s: float
    cpu_s: float | None = 0.0
    io_bytes: int | None = 0  # but not its logs
    gpu_share: float | None = 0.0  # since the last sample, of its own processes; 0 for a job without GPUs
    received: int | None = 0  # grows with what comes in from the network
    step: float | None = None
    awaits_score: bool = False
    runnable: bool = False
    wait_reason: str = ""
    transcript_bytes: int = 0
    partial: bool = False  # some of its processes could not be read


def sampling_interval_s(rule: HealthRule) -> float:
    """NVML forgets after about ten seconds."""
    return min(4.0, max(0.25, _shortest_limit_s(rule) / 5))


def _shortest_limit_s(rule: HealthRule) -> float:
    return min(rule.idle_after_s, rule.stuck_after_s or rule.idle_after_s)


class Health:
    def __init__(self, rule: HealthRule, at_s: float) -> None:
        self._rule = rule
        self._last = Sample(at_s)
        self._idle_s = self._unknown_s = self._stepless_s = 0.0
        self._surplus_cpu_s = 0.0  # above the floor, and as yet too little to tell from the clock's grain
        self._received = self._advanced = False  # each since the two last came together
        self.verdict: str | None = None  # why the job must end

    def observe(self, sample: Sample) -> Reading:
        last, self._last, rule = self._last, sample, self._rule
        # A gap, as after a suspend, is not time for which the job was measured.
        span_s = min(sample.at_s - last.at_s, 2 * sampling_interval_s(rule))
        advanced = sample.step is not None and (last.step is None or sample.step > last.step)
        activity, evidence = self._classify(last, sample, advanced or sample.transcript_bytes > last.transcript_bytes)
        if activity in ("computing", "waiting"):
            self._idle_s = self._unknown_s = 0.0
        elif activity == "unknown":
            self._unknown_s += span_s
        elif not sample.runnable:  # else it is the host that keeps it from working
            self._idle_s += span_s
        if advanced or sample.step is None:
            self._stepless_s = 0.0
        elif activity == "computing":
            self._stepless_s += span_s

        if self._idle_s >= rule.idle_after_s:
            self.verdict = f"idle for {rule.idle_after_s:g}s ({evidence})"
        elif self._unknown_s >= rule.unknown_after_s:
            self.verdict = f"no activity could be measured for {rule.unknown_after_s:g}s ({evidence})"
        elif rule.stuck_after_s and self._stepless_s >= rule.stuck_after_s:
            self.verdict = f"busy for {rule.stuck_after_s:g}s without getting past step {sample.step} ({evidence})"
        return Reading(activity, evidence, round(self._idle_s, 1), self._stepless_s >= _shortest_limit_s(rule))

    def _classify(self, last: Sample, sample: Sample, advanced: bool) -> tuple[Activity, str]:
        span_s = max(sample.at_s - last.at_s, 1e-3)
        cpu_s, io_bytes = _gain(last.cpu_s, sample.cpu_s), _gain(last.io_bytes, sample.io_bytes)
        parts = ["CPU unreadable" if cpu_s is None else f"CPU {cpu_s / span_s:.0%}"]
        parts += ["I/O unreadable" if io_bytes is None else f"I/O {io_bytes / span_s / 1024:,.0f} KiB/s"]
        parts += (
            ["GPU unreadable"] if sample.gpu_share is None else [f"GPU {sample.gpu_share:.0%}"] * bool(sample.gpu_share)
        )
        evidence = ", ".join(parts)
        self._surplus_cpu_s = max(0, self._surplus_cpu_s + (cpu_s or 0) - CPU_FLOOR * span_s)
        if (
            self._surplus_cpu_s >= _TICKS_S
            or (io_bytes or 0) >= IO_FLOOR_BYTES_S * span_s
            or (sample.gpu_share or 0) >= GPU_FLOOR
        ):
            self._surplus_cpu_s, self._received, self._advanced = 0.0, False, False
            return "computing", evidence
        if sample.awaits_score:
            return "waiting", "for a score or a try"
        self._received |= bool(_gain(last.received, sample.received))
        self._advanced |= advanced
        if self._received and self._advanced:
            self._received = self._advanced = False
            how = "its transcript grows" if sample.step is None else f"on to step {sample.step}"
            return "computing", f"receiving from the network, and {how}"
        if advanced and sample.received is None:
            return "unknown", f"{evidence}, network unreadable"
        if cpu_s is None or sample.gpu_share is None:
            return "unknown", evidence
        if sample.partial:
            return "unknown", f"{evidence}, some processes unreadable"
        return "idle", f"{evidence}, {sample.wait_reason}" if sample.wait_reason else evidence


def _gain(before: float | None, after: float | None) -> float | None:
    return None if before is None or after is None else max(0, after - before)
