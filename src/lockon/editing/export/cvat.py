"""CVAT for video 1.1: a track for each target."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from lockon.box import Box
from lockon.media.footage import Footage
from lockon.media.outputs import staged, writing
from lockon.media.row_reader import Rows
from lockon.progress import Progress, counted


def write_cvat(rows: Rows, footage: Footage, path: Path, label: str, progress: Progress) -> list[Path]:
    root = _element("annotations", {"version": "1.1", "meta": {"task": _task(footage, label)}})
    for id in rows.targets:
        own = rows.of(id)
        track = SubElement(root, "track", id=str(id), label=label, source="auto")
        frames = own.frames.tolist()
        places = zip(frames, own.boxes.tolist(), [*frames[1:], len(footage)], strict=True)
        for frame, box, later in counted(places, progress, f"target {id}", len(frames)):
            shown = Box(*box).clipped(footage.width, footage.height)
            track.append(_box(frame, shown, outside=False))
            if later > frame + 1:  # or CVAT would draw the box on through the gap
                track.append(_box(frame + 1, shown, outside=True))
    indent(root)
    with staged(path) as partial, writing(path):
        partial.write_bytes(tostring(root, "utf-8", xml_declaration=True) + b"\n")
    return [path]


def _task(footage: Footage, label: str) -> dict[str, object]:
    return {
        "size": len(footage),
        "mode": "interpolation",
        "start_frame": 0,
        "stop_frame": len(footage) - 1,
        "labels": {"label": {"name": label, "type": "rectangle", "attributes": {}}},
        "original_size": {"width": footage.width, "height": footage.height},
    }


def _box(frame: int, box: Box, *, outside: bool) -> Element:
    corners = {name: f"{value:.2f}" for name, value in zip(("xtl", "ytl", "xbr", "ybr"), box.corners, strict=True)}
    flags = {"outside": str(int(outside)), "occluded": "0", "keyframe": "1"}
    return Element("box", {"frame": str(frame), **flags, **corners, "z_order": "0"})


def _element(tag: str, content: object) -> Element:
    element = Element(tag)
    if isinstance(content, dict):
        element.extend([_element(*each) for each in content.items()])
    else:
        element.text = str(content)
    return element
