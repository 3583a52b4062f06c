"""The scorer's figures for each clip, as tables show them."""

from benchmarks.clips import GROUPS, Clip, within
from benchmarks.run import Run
from benchmarks.tables import show

type Scores = dict[Clip, dict[str, float]]

GROUP_HEADINGS = tuple(group.capitalize() for group in GROUPS)


def mean(run: Run, scores: Scores, figure: str, group: str = "all", style: str = ".3f") -> str:
    """Over the clips that have the figure. Empty if none has."""
    value = run.scorer.means(within(group, scores)).get(figure)
    return "" if value is None else format(value, style)


def show_per_clip(run: Run, name: str, scores: Scores) -> None:
    if run.per_clip:
        figures = list(dict.fromkeys(figure for row in scores.values() for figure in row))
        rows = [
            (clip.place, clip.half, *(f"{row[figure]:.3f}" if figure in row else "" for figure in figures))
            for clip, row in scores.items()
        ]
        show(name, [("Clip", "Half", *figures), *rows])
