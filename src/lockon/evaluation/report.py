"""The report: one HTML file that holds its own pictures, and has no scripts."""

import base64
from importlib.resources import files
from io import BytesIO

from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure

from lockon.arrays import Array
from lockon.evaluation.locks import LOCK_HEADINGS, lock_cells
from lockon.evaluation.metrics import DISTANCES, OVERLAPS, mean_scores
from lockon.evaluation.summary import HEADINGS, Summary, cells
from lockon.media.pages import page


def render_report(title: str, summary: Summary) -> str:
    means = {tracker: mean_scores([run.scores for run in runs]) for tracker, runs in summary.by_tracker.items()}
    success = {f"{tracker} ({mean.auc:.3f})": mean.success_curve for tracker, mean in means.items()}
    precision = {f"{tracker} ({mean.precision:.3f})": mean.precision_curve for tracker, mean in means.items()}
    plots = {
        "Success plot": _plot("Success (AUC)", "Overlap threshold", OVERLAPS, success),
        "Precision plot": _plot("Precision (at 20 px)", "Centre error threshold, pixels", DISTANCES, precision),
    }
    pages = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    pages.filters["base64"] = lambda data: base64.b64encode(data).decode()
    body = pages.from_string((files("lockon.evaluation") / "report.html").read_text(encoding="utf-8"))
    locking = dict(zip(LOCK_HEADINGS.values(), lock_cells(summary.locks), strict=True))
    content = body.render(summary=summary, plots=plots, headings=HEADINGS.values(), cells=cells, locking=locking)
    return page(title, content)


def _plot(title: str, label: str, thresholds: Array, curves: dict[str, Array]) -> bytes:
    figure = Figure(figsize=(5.2, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        axes.plot(thresholds, curve, label=name, linewidth=2)
    axes.set(title=title, xlabel=label, ylabel="Share of frames", xlim=(0, thresholds[-1]), ylim=(0, 1.02))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    svg = BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()
