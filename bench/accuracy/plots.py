"""The accuracy study's plots, as small SVG files."""

from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter
from trial_results import Curves

# Text stays text, and the same data gives the same bytes.
matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "headcount", "font.size": 9})


def panels(*labels: str, x_label: str = "distinct IDs") -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(8, 1.2 + 2.2 * len(labels)), layout="constrained")
    axes = list(figure.subplots(len(labels), sharex=True, squeeze=False)[:, 0])
    for panel, label in zip(axes, labels, strict=True):
        panel.set(xscale="log", ylabel=label)
        panel.grid(color="0.9")
        panel.tick_params(which="minor", bottom=False)
    axes[-1].set_xlabel(x_label)
    return figure, axes


def save(figure: Figure, title: str, path: Path) -> None:
    figure.axes[0].set_title(title)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def by_count(curves: Curves, title: str, path: Path) -> None:
    figure, (rmse, bias, coverage) = panels("RMSE, %", "bias, %", "bounds held, %")
    coverage.axhspan(93, 97, color="0.93")
    for name, points in curves.items():
        counts = [point.count for point in points]
        rmse.plot(counts, [100 * point.rmse for point in points], label=name, linewidth=1.2)
        bias.plot(counts, [100 * point.bias for point in points], linewidth=1.2)
        coverage.plot(counts, [100 * point.coverage for point in points], linewidth=1.2)
    save(figure, title, path)


def unhashed(curves: Curves, path: Path) -> None:
    figure, (panel,) = panels("estimate")
    for name, points in curves.items():
        panel.plot([point.count for point in points], [point.count * (1 + point.bias) for point in points], label=name)
    panel.set_yscale("log")
    save(figure, "hll, -p 14, on the IDs 0, 1, 2, ...", path)


def by_size(curves: Curves, title: str, path: Path) -> None:
    figure, (panel,) = panels("RMSE, %", x_label="bytes")
    for name, points in curves.items():
        panel.plot([point.size for point in points], [100 * point.rmse for point in points], "o-", label=name)
    panel.set(yscale="log", yticks=[1.5, 2, 3, 4, 6], xticks=[128, 256, 512, 1024, 2048])
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_major_formatter(ScalarFormatter())
        axis.set_minor_formatter(NullFormatter())
    save(figure, title, path)
