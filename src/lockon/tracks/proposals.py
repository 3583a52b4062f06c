"""Whatever in a frame may be a subject: the objects that the head or the caller sees, and blobs of motion."""

from collections.abc import Sequence

import cv2
import numpy as np

from lockon.appearance.identity import describe
from lockon.appearance.view import NO_OBJECTS, Objects, View, distinct
from lockon.box import MIN_SIDE, Box, common_area, iou
from lockon.features.movers import heaviest_regions
from lockon.frame import Frame
from lockon.tracks.observation import Observation
from lockon.tracks.track import Sighting

MOST_OBJECTS, _MOST_DETECTIONS = 10, 20
_MOST_CHANGES, _MOST_GROUPS = 5, 2
_NEIGHBOURS = np.ones((13, 13), np.uint8)  # reduced pixels within which changes may be parts of one mover
_SMEAR = 24  # reduced pixels; a smaller region of flow is mostly smear, and any change in it is the better outline
_EDGE = 40  # grey levels across an edge that counts in full
_WELL_INSIDE = 0.9  # share of a close-up's side, and of a box that lies within that
_SAME_AS_OBJECT, _SAME_AS_BLOB = 0.45, 0.6  # overlaps from which a blob adds nothing to an earlier proposal


def propose(seen: Observation, close_ups: Sequence[Box], given: Objects | None) -> list[Sighting]:
    """Objects come first, so that where the head sees a mover its box wins, with no shadow or wake in it.

    `close_ups` are small things to look at closely. The caller's `given` objects replace all of our own proposals.
    """
    frame, objects = seen.frame, NO_OBJECTS
    if given is not None:
        objects = given.chosen(np.argsort(-given.scores, kind="stable")[:_MOST_DETECTIONS])
    elif seen.network and seen.view:
        objects = _objects(seen.view, [View.close_up(seen.network, frame, box) for box in close_ups])
    return sightings(frame, seen.view, objects, _blobs(seen) if given is None else [])


def sightings(frame: Frame, view: View | None, objects: Objects, blobs: list[tuple[Box, bool]]) -> list[Sighting]:
    """The objects, and each blob that adds something, described. A blob comes with whether it is smeared."""
    found = [
        (Box(*box), score, alive, False) for box, score, alive in zip(*(each.tolist() for each in objects), strict=True)
    ]
    for blob, smeared in blobs:
        limits = [_SAME_AS_OBJECT if score else _SAME_AS_BLOB for _, score, *_ in found]
        if not found or (iou(blob, [box for box, *_ in found]) < limits).all():
            found.append((blob, 0.0, 0.0, smeared))
    found = [(each[0].clipped(frame.width, frame.height), *each[1:]) for each in found]
    found = [each for each in found if min(each[0][2:]) >= MIN_SIDE]
    descriptors = describe(frame, view, np.reshape([box for box, *_ in found], (-1, 4)))
    return [Sighting(*each, descriptor) for each, descriptor in zip(found, descriptors, strict=True)]


def _objects(whole: View, close_ups: list[View]) -> Objects:
    """Where a close-up has looked, its boxes replace those of the whole view, which are coarser."""
    coarse = whole.objects()
    for view in close_ups:
        shown = common_area(view.region.grown(_WELL_INSIDE), coarse.boxes) / coarse.boxes[:, 2:].prod(axis=1)
        coarse = coarse.chosen(shown < _WELL_INSIDE)
    return distinct([coarse, *(view.objects() for view in close_ups)], MOST_OBJECTS)


def _blobs(seen: Observation) -> list[tuple[Box, bool]]:
    """Changed regions, alone and with their neighbours, and then regions of flow, which are marked."""
    movement = seen.movement
    mask, largest = movement.mask, np.argsort(-movement.blobs[2], kind="stable")[:_MOST_CHANGES]
    changes = [movement.outline(blob) for blob in largest.tolist()]
    groups = heaviest_regions(cv2.dilate(mask, _NEIGHBOURS), mask, _MOST_GROUPS, 2 * movement.min_area)
    # Flow smears over plain ground, so it is the edges within it that outline the mover.
    salience = cv2.resize(seen.flow.salience, mask.shape[::-1])
    edges = cv2.morphologyEx(cv2.cvtColor(movement.picture, cv2.COLOR_RGB2GRAY), cv2.MORPH_GRADIENT, None)  # type: ignore[call-overload]
    weights = np.square(salience * np.minimum(edges * np.float32(1 / _EDGE), 1)) + mask
    flows = heaviest_regions((salience > 0.5).view(np.uint8), weights, _MOST_GROUPS, movement.min_area)
    flows = [box for box in flows if box.side > _SMEAR or not any(common_area(box, change) for change in changes)]
    return [(box.scaled(1 / movement.scale), box in flows) for box in (*changes, *groups, *flows)]
