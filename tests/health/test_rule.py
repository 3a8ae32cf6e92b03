import pytest

from jevctl.supervisor.health import Health, Sample, sampling_interval_s
from jevctl.supervisor.records import HealthRule

RULE = HealthRule(idle_after_s=40, unknown_after_s=100)


def follow(at, rule=RULE, seconds=400):
    """When the rule ends a job whose sample at each time is `at(time)`, why, and the last reading."""
    health = Health(rule, 0)
    for now in range(4, seconds + 1, 4):
        reading = health.observe(Sample(now, **at(now)))
        if health.verdict:
            return now, health.verdict, reading
    return None, None, reading


@pytest.mark.parametrize(
    ("at", "activity", "ended_s"),
    [
        (lambda t: {}, "idle", 40),
        (lambda t: {"cpu_s": 0.02 * t}, "idle", 40),
        (lambda t: {"cpu_s": 0.04 * t}, "computing", None),
        (lambda t: {"io_bytes": 250 * 1024 * t}, "idle", 40),
        (lambda t: {"io_bytes": 260 * 1024 * t}, "computing", None),
        (lambda t: {"gpu_share": 0.01}, "idle", 40),
        (lambda t: {"gpu_share": 0.03}, "computing", None),
        (lambda t: {"cpu_s": t // 40}, "computing", None),  # a burst just in time
        (lambda t: {"cpu_s": t // 44}, "idle", 40),
        (lambda t: {"cpu_s": min(t, 100)}, "idle", 140),
        (lambda t: {"cpu_s": 50 / t}, "idle", 44),  # a counter that falls
        (lambda t: {"awaits_score": True}, "waiting", None),
        (lambda t: {"awaits_score": t <= 100}, "idle", 140),
        (lambda t: {"runnable": True}, "idle", None),  # starved by the host
        (lambda t: {"step": t}, "idle", 40),
        (lambda t: {"received": t}, "idle", 40),
        (lambda t: {"received": t, "step": t}, "computing", None),
        (lambda t: {"received": (t + 8) // 20, "step": t // 20 or None}, "computing", None),  # in different samples
        (lambda t: {"received": t, "step": -t}, "idle", 44),
        (lambda t: {"cpu_s": None}, "unknown", 100),
        (lambda t: {"gpu_share": None}, "unknown", 100),
        (lambda t: {"partial": True}, "unknown", 100),
        (lambda t: {"received": None, "step": t}, "unknown", 100),
        (lambda t: {"received": None}, "idle", 40),
        (lambda t: {"io_bytes": None}, "idle", 40),  # CPU is enough to tell
        (lambda t: {"gpu_share": None, "cpu_s": t}, "computing", None),
        (lambda t: {"cpu_s": None, "gpu_share": 0.5}, "computing", None),
        (lambda t: {"partial": True, "cpu_s": t}, "computing", None),
        (lambda t: {"gpu_share": None if 20 < t <= 80 else 0}, "idle", 100),  # unknown time is not idle time
    ],
)
def test_what_a_job_is_doing_and_when_it_is_ended(at, activity, ended_s):
    now, verdict, reading = follow(at)
    assert (reading.activity, now) == (activity, ended_s)
    if ended_s:
        assert verdict.startswith("idle for 40s" if activity == "idle" else "no activity could be measured for 100s")


@pytest.mark.parametrize("idle_after_s", [2, 3, 1800])
@pytest.mark.parametrize(("share", "is_ended"), [(0.025, True), (0.05, False)])
def test_the_cpu_floor_does_not_rise_as_samples_come_faster(idle_after_s, share, is_ended):
    rule = HealthRule(idle_after_s)
    health, interval_s = Health(rule, 0), sampling_interval_s(rule)
    for count in range(1, 1000):
        at_s = count * interval_s
        health.observe(Sample(at_s, cpu_s=int(share * at_s * 100) / 100))
    assert bool(health.verdict) == is_ended


def test_a_suspend_is_not_measured_idleness():
    health = Health(RULE, 0)
    assert (health.observe(Sample(10_000)).idle_s, health.verdict) == (8, None)


@pytest.mark.parametrize(
    ("step", "stuck_after_s", "stuck", "ended_s"),
    [
        (lambda t: min(t, 20), None, True, None),
        (lambda t: min(t, 20), 60, True, 80),
        (lambda t: min(t, 20), 24, True, 44),
        (lambda t: t // 36, 40, False, None),
        (lambda t: None, 40, False, None),
    ],
)
def test_a_busy_job_that_has_stopped_stepping_is_flagged_and_ended_only_by_its_limit(
    step, stuck_after_s, stuck, ended_s
):
    now, _, reading = follow(lambda t: {"cpu_s": t, "step": step(t)}, HealthRule(40, stuck_after_s))
    assert (reading.stuck, now) == (stuck, ended_s)


def test_waiting_for_a_score_is_not_being_stuck():
    now, _, reading = follow(lambda t: {"step": 1, "awaits_score": True}, HealthRule(40, 40))
    assert (now, reading.stuck) == (None, False)


@pytest.mark.parametrize(("rule", "seconds"), [(HealthRule(), 4), (HealthRule(5), 1), (HealthRule(99, 0.1), 0.25)])
def test_samples_come_within_nvmls_memory_and_several_to_a_limit(rule, seconds):
    assert sampling_interval_s(rule) == seconds
