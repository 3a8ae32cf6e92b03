"""Learning curves, joined across jobs and rings."""

import math
from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from jevctl.cli.wording import number
from jevctl.controller.core.policies.training import training_of
from jevctl.controller.core.tasks import Training
from jevctl.report.chronicle import Chronicle
from jevctl.report.drawing import FAINT, Drawing
from jevctl.report.traces import reported_by

_LARGEST = 1e100  # an axis cannot span the whole range of a float


@dataclass
class Course:
    """What led to a training's present state. What a job did beyond the checkpoint that was resumed did not."""

    # Step, value, step, value and so on: a sweep can report tens of millions, too many for tuples.
    metrics: dict[str, "array[float]"] = field(default_factory=dict)
    resumed: dict[int, str] = field(default_factory=dict)  # step -> the ring that went on from it

    def until(self, step: int) -> "Course":
        metrics = {name: array("d", points[points[:, 0] <= step].tobytes()) for name, points in self.curves()}
        return Course(metrics, {at: ring for at, ring in self.resumed.items() if at < step})

    def curves(self) -> list[tuple[str, np.ndarray]]:
        return [(name, np.asarray(numbers).reshape(-1, 2)) for name, numbers in self.metrics.items()]


class Curve(NamedTuple):
    node: str
    label: str
    points: np.ndarray  # a row for each step and value
    resumed: dict[int, str]


def courses_of(chronicle: Chronicle) -> dict[str, Course]:
    """By training key, so that reused weights have the curve that made them."""
    courses: dict[str, Course] = {}
    for ring in chronicle.rings:
        for job in ring.jobs.values():
            if not isinstance(task := job.start.task, Training):
                continue
            course = Course()
            if resume := job.start.resume:
                keys = (task.key, *(change.previous_key for change in reversed(task.accepted)))
                course = next((courses[key] for key in keys if key in courses), course).until(resume.step)
                course.resumed[resume.step] = ring.name
            for step, metric, value in reported_by(chronicle.workspace, ring, job):
                if not isinstance(value, str):
                    point = step, value if abs(value) < _LARGEST else math.nan
                    course.metrics.setdefault(metric, array("d")).extend(point)
            courses[task.key] = course
    return courses


def curves_of(chronicle: Chronicle, nodes: list[str]) -> dict[str, list[Curve]]:
    """By metric, the losses first and then the most widely reported. Each keeps the order of `nodes`."""
    courses, found = courses_of(chronicle), defaultdict(list)
    for name in nodes:
        ring = chronicle.last_ring_of(name)
        views = {each.key: view for view in ring.project.views_for["search"] if (each := training_of(ring, name, view))}
        for key, view in views.items():
            course = courses.get(key, Course())
            for metric, points in course.curves():
                if np.isfinite(points[:, 1]).any():
                    found[metric].append(Curve(name, name + f" on {view}" * (len(views) > 1), points, course.resumed))
    return dict(sorted(found.items(), key=lambda pair: ("loss" not in pair[0], -len(pair[1]))))


def draw_curves(metric: str, curves: list[Curve], colours: dict[str, str], width_px: int) -> Markup:
    drawing = Drawing(f"{metric} against the step", width_px, 290)
    axes, values = drawing.axes, []
    for curve in sorted(curves, key=lambda curve: curve.node not in colours)[::-1]:  # the best on top
        colour = colours.get(curve.node)
        steps, means, lows, highs = _stretches(curve.points, 200 if colour else 60).T
        values += [np.nanmin(lows), np.nanmax(highs)]
        if colour and len(steps) < len(curve.points):
            axes.fill_between(steps, lows, highs, color=colour, alpha=0.2, linewidth=0)
        last_step, last = curve.points[-1]
        url = drawing.mark(f"{curve.label}: {number(last)} at step {last_step:,.0f}", curve.node)
        dots = "." if np.isfinite(means).sum() < (12 if colour else 2) else ""
        axes.plot(steps, means, color=colour or FAINT, linewidth=1.3 if colour else 0.7, marker=dots, url=url)
        for step, ring in curve.resumed.items() if colour else ():
            url = drawing.mark(f"{curve.label} resumed at step {step:,} in {ring}", curve.node)
            axes.plot(step, np.interp(step, steps, means), "o", ms=5, mfc="white", mec=colour, mew=1.3, url=url)
    if 0 < 50 * min(values) < max(values):
        axes.set(yscale="log", ylabel="log scale")
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.set_xlabel("step")
    axes.grid()
    return drawing.svg()


def _stretches(points: np.ndarray, most: int) -> np.ndarray:
    """For each stretch of a curve: its mean step, and its mean, lowest and highest value, so that no spike is lost."""
    steps, values = points.T
    starts = np.linspace(0, len(points), min(most, len(points)), endpoint=False).astype(int)
    sizes, known = np.diff(starts, append=len(points)), np.add.reduceat(np.isfinite(values), starts)
    means = np.add.reduceat(np.nan_to_num(values), starts) / np.where(known, known, np.nan)
    extremes = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    return np.column_stack([np.add.reduceat(steps, starts) / sizes, means, *extremes])
