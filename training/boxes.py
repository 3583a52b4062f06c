"""Train the box head on the frozen backbone, and write it where the package reads it."""

import numpy as np
import torch
from box_head import BoxHead, Shipped, loss, template
from box_lessons import VIEWS, Lesson, Lessons
from descent import descend, prepared
from things import read_things

from lockon.appearance.box_fit import KEYS, PIXELS
from lockon.appearance.network import BOX_HEAD, Backbone

_BATCH, _RATE = 12, 3e-3
_AKIN = 0.3  # how far another thing of the same class counts as the same


def main() -> None:
    options = prepared(__doc__, "in the layout of VOC, COCO, ECSSD, Penn-Fudan or J-HMDB", 16_000, BOX_HEAD)
    things = read_things(options.folders)
    print({kind: sum(thing.kind == kind for thing in things) for kind in ("boxed", "masked", "filmed")}, flush=True)
    lessons, backbone = Lessons(things, np.random.default_rng(options.seed)), Backbone()
    head = BoxHead().to(memory_format=torch.channels_last)
    blank = [*map(torch.as_tensor, backbone.trunk(np.zeros((1, PIXELS, PIXELS, 3), np.uint8)))]
    for progress, mean in descend(
        head, lambda _: _cost(head, backbone, [lessons.next() for _ in range(_BATCH)]), options.steps, _RATE
    ):
        print(progress, flush=True)
        torch.onnx.export(
            Shipped(mean).eval(), (*blank, torch.zeros(2, *KEYS), torch.zeros(2, 4)), options.out, dynamo=False
        )


def _cost(head: BoxHead, backbone: Backbone, lessons: list[Lesson]) -> torch.Tensor:
    """Every view is searched, and serves the others of its lesson as their first or recent view."""
    count, akin = len(lessons), torch.tensor([float(each.akin) for each in lessons])
    maps = zip(*(backbone.trunk(each.pictures) for each in lessons), strict=True)
    keys, *features = head.encode(
        *(torch.as_tensor(np.concatenate(level)).contiguous(memory_format=torch.channels_last) for level in maps)
    )
    corners = torch.as_tensor(np.concatenate([each.corners for each in lessons]), dtype=torch.float32)
    first, recent = (VIEWS * torch.arange(count)[:, None] + torch.tensor(row) for row in ([1, 2, 0, 0], [2, 0, 1, 1]))
    changed = torch.rand(count) < 0.25 + 0.5 * akin  # out of all recognition: the first view is of something else
    first[:, 2] += 3 * changed
    recent[:, 0] -= (torch.rand(count) < 0.4).long()  # as at the start, when the first view is also the recent one
    # The recent box is the tracker's own, and now and then it is poor.
    slips = torch.randn_like(corners) * torch.where(torch.rand(len(corners), 1) < 0.2, 0.08, 0.025)
    known = template(keys, corners)[first.flatten()], template(keys, corners + slips)[recent.flatten()]
    same, taught = torch.ones(count, VIEWS, 2), torch.ones(count, VIEWS)
    same[:, 3], same[:, 2, 0], taught[:, 3] = _AKIN * akin[:, None], torch.where(changed, _AKIN * akin, 1.0), akin
    outputs = head.fit(keys, *features, torch.cat(known, 1))
    return loss(outputs, corners, taught.flatten(), 0.01 + 0.98 * same.flatten(0, 1))


if __name__ == "__main__":
    main()
