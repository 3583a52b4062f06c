"""The summary table and the index page."""

import csv
import io
from collections import Counter
from collections.abc import Mapping
from dataclasses import astuple, fields
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, tostring

from lockon.batch.jobs import VIDEOS_FOLDER, Job, Outcome, Status
from lockon.media.outputs import staged, writing
from lockon.media.pages import page

TABLE_NAME, INDEX_NAME = "summary.csv", "index.html"
_FORMULA_MARKS = ("=", "+", "-", "@")
_LEFT = {"class": "text"}


def write_summary(out: Path, outcomes: Mapping[Job, Outcome]) -> None:
    for path, text in ((out / TABLE_NAME, _table(outcomes)), (out / INDEX_NAME, _index(out, outcomes))):
        with staged(path) as partial, writing(path):
            partial.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def status_counts(outcomes: Mapping[Job, Outcome]) -> str:
    counts = Counter(outcome.status for outcome in outcomes.values())
    return ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])


def _table(outcomes: Mapping[Job, Outcome]) -> str:
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["video", *(field.name for field in fields(Outcome)), "rows"])
    for job, outcome in outcomes.items():
        # A spreadsheet would take such a name for a formula. After ./ it is text, and still the same path.
        name = f"./{job.name}" if job.name.lstrip().startswith(_FORMULA_MARKS) else job.name
        table.writerow([name, *astuple(outcome), _within_out(job.rows) if outcome.finished else ""])
    return text.getvalue()


def _index(out: Path, outcomes: Mapping[Job, Outcome]) -> str:
    """Built as a tree, so that no name can become markup."""
    body = Element("main")
    lead = SubElement(body, "p")
    lead.text = f"{status_counts(outcomes)}. Each picture shows the moment of the lock. As a table: "
    SubElement(lead, "a", href=TABLE_NAME).text = TABLE_NAME
    table = SubElement(SubElement(body, "div", {"class": "table"}), "table")
    headings = SubElement(SubElement(table, "thead"), "tr")
    for heading in ("Video", "Lock"):
        SubElement(headings, "th", _LEFT).text = heading
    for heading in ("Frames", "Tracking", "Lost"):
        SubElement(headings, "th").text = heading
    for job, outcome in outcomes.items():
        row = SubElement(SubElement(table, "tbody"), "tr")
        row.extend([_name_cell(job, outcome), _lock_cell(job, outcome)])
        for count in (outcome.frames, outcome.tracking, outcome.lost):
            SubElement(row, "td").text = "" if count is None else str(count)
    return page(out.resolve().name, tostring(body, encoding="unicode", method="html"))


def _name_cell(job: Job, outcome: Outcome) -> Element:
    cell = Element("th", _LEFT)
    (SubElement(cell, "a", href=quote(_within_out(job.rows))) if outcome.finished else cell).text = job.name
    if outcome.note:
        SubElement(cell, "p", {"class": "note"}).text = outcome.note
    return cell


def _lock_cell(job: Job, outcome: Outcome) -> Element:
    cell = Element("td", {"class": "text failed"} if outcome.status is Status.FAILED else _LEFT)
    if outcome.status is Status.LOCKED:
        figure = SubElement(cell, "figure")
        SubElement(figure, "img", src=quote(_within_out(job.thumbnail)), alt=f"The lock in {job.name}", loading="lazy")
        SubElement(figure, "figcaption").text = f"Frame {outcome.lock_frame} ({outcome.lock_time:.1f} s)"
    else:
        cell.text = outcome.status.value
    return cell


def _within_out(path: Path) -> str:
    return f"{VIDEOS_FOLDER}/{path.parent.name}/{path.name}"
