"""`lockon template learn` and `lockon template detect`"""

import csv
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lockon.cli.options import Threads, parse_box
from lockon.cli.report import progress, say
from lockon.errors import SourceError, UsageError

if TYPE_CHECKING:
    from lockon.arrays import Array

template = typer.Typer(help="Learn a deformable template from still images, and find it in others.")
Images = Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="Image files, or folders of them.")]


@template.command(short_help="Learn a template from images.")
def learn(
    images: Images,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The template. Its sketch goes to NAME.sketch.png.")],
    box: Annotated[
        str | None, typer.Option(metavar="X,Y,W,H", help="The object in every image. By default it fills them.")
    ] = None,
    negatives: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="An image or folder without the object; repeatable."),
    ] = None,
    kernel: Annotated[str, typer.Option(metavar="NAME", help="One of linear, rbf, polynomial, sigmoid.")] = "linear",
    threads: Threads = None,
) -> None:
    """Learn a template from aligned images, or from one image and a box."""
    from lockon.media.outputs import check_outputs, check_writable, is_standard_output, is_stream
    from lockon.models.active_basis.template import Template
    from lockon.threads import set_threads

    picture = None if is_stream(out) or is_standard_output(out) else out.parent / f"{out.stem}.sketch.png"
    outputs = [out, *filter(None, [picture])]
    check_outputs(outputs, [*images, *(negatives or ())])
    check_writable(*outputs)
    set_threads(threads)
    learned = Template.learn(
        _files(images), box=None if box is None else parse_box(box), negatives=_files(negatives or []), kernel=kernel
    )
    learned.save(out)
    if picture:
        _save_picture(picture, learned.picture())
    weights = f"an SVM ({kernel})" if learned.model.probability else "likelihood weights"
    say(f"{len(learned.model.elements)} elements with {weights}, written to {' and '.join(map(str, outputs))}")


@template.command(short_help="Find a template in images.")
def detect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A template.")],
    images: Images,
    top: Annotated[int, typer.Option(metavar="N", help="Report this many places in each image.")] = 1,
    min_score: Annotated[float | None, typer.Option(metavar="SCORE", help="Leave out places that score less.")] = None,
    min_height: Annotated[float | None, typer.Option(metavar="PIXELS", help="The object's least height.")] = None,
    max_height: Annotated[float | None, typer.Option(metavar="PIXELS", help="The object's greatest height.")] = None,
    draw: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each image here with its boxes and deformed sketches.")
    ] = None,
    threads: Threads = None,
) -> None:
    """Find a template at any size, and print boxes and scores as CSV."""
    from lockon.media.canvas import Canvas
    from lockon.media.drawing import draw_match
    from lockon.media.images import read_image
    from lockon.media.outputs import check_outputs, check_writable
    from lockon.models.active_basis.template import Template
    from lockon.threads import set_threads

    learned, paths = Template.load(file), _files(images)
    drawings = _drawing_paths(paths, draw) if draw else {}
    for drawing in drawings.values():
        check_outputs([drawing], [file, *images])
        check_writable(drawing)
    set_threads(threads)
    rows = csv.writer(sys.stdout, lineterminator="\n")
    with progress(paths, lambda: len(paths), wanted=not sys.stdout.isatty()) as queue:
        for place, path in enumerate(queue):
            picture = read_image(path)
            found = learned.detect(picture, top=top, min_height=min_height, max_height=max_height)
            if place == 0:
                rows.writerow(["image", "x", "y", "w", "h", "score", "probability"])
            if not found:
                say(f"lockon: warning: {path} is smaller than the least size searched for")
            for match in (match for match in found if min_score is None or match.score >= min_score):
                probability = "" if match.probability is None else f"{match.probability:.3f}"
                rows.writerow([path, *(f"{value:.1f}" for value in match.box), f"{match.score:.3f}", probability])
                draw_match(Canvas(picture), match.box, f"{match.score:.2f}", match.sketch)
            if draw:
                _save_picture(drawings[path], picture)


def _save_picture(path: Path, picture: Array) -> None:
    from lockon.media.images import write_png
    from lockon.media.outputs import staged, writing

    with staged(path) as partial, writing(path):
        write_png(partial, picture)


def _files(paths: list[Path]) -> list[Path]:
    from lockon.media.images import list_images

    files = []
    for path in paths:
        found = list_images(path) if path.is_dir() else [path]
        if not found:
            raise SourceError(f"there are no images in {path}")
        files += found
    return files


def _drawing_paths(images: list[Path], folder: Path) -> dict[Path, Path]:
    owners: dict[Path, Path] = {}
    for image in images:
        drawing = folder / f"{image.stem}.detected.png"
        if owners.setdefault(drawing, image) != image:
            raise UsageError(f"{owners[drawing]} and {image} would both be drawn to {drawing}")
    return {image: drawing for drawing, image in owners.items()}
