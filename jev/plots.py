"""Plots of an evaluation."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from jevctl.jev.metrics import Outcome, by_point, reliability, risk_and_coverage


def write_plots(outcomes: Sequence[Outcome], measure: str, folder: Path) -> None:
    """calibration.svg and risk-coverage.svg, with a line for each decision point."""
    calibration, risk = _axes("Calibration", "confidence", measure), _axes("Risk against coverage", "accepted", "wrong")
    calibration.plot((0, 1), (0, 1), color="grey", linestyle=":")
    for point, own in by_point(outcomes).items():
        said, right, counts = zip(*reliability(own), strict=True)
        calibration.plot(said, right, label=f"{point} (n={len(own)})")
        calibration.scatter(said, right, s=[10 + 300 * count / len(own) for count in counts], alpha=0.5)
        curve = risk_and_coverage(own)
        risk.plot(
            [count / len(own) for _, count, _ in curve], [errors / count for _, count, errors in curve], label=point
        )
    folder.mkdir(parents=True, exist_ok=True)
    for name, axes in ("calibration", calibration), ("risk-coverage", risk):
        axes.legend()
        assert isinstance(axes.figure, Figure)
        with rc_context({"svg.hashsalt": name}):  # the same figures give the same bytes
            axes.figure.savefig(folder / f"{name}.svg", metadata={"Date": None})


def _axes(title: str, across: str, up: str) -> Axes:
    axes = Figure(figsize=(5, 4), layout="constrained").subplots()
    axes.set(title=title, xlabel=across, ylabel=up)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(PercentFormatter(1))
    return axes
