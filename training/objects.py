"""Train the object head on the frozen backbone, and write it where the package reads it."""

import math
from pathlib import Path

import numpy as np
import torch
from augmentation import sample
from descent import descend, prepared
from object_head import ObjectHead, decoded, loss, overlaps
from stills import CROWD, Still, read_stills

from lockon.appearance.network import OBJECT_HEAD, Backbone

# Width, height and batch size: whole frames, upright ones, and the close looks at small movers.
_SHAPES = ((320, 192, 16), (128, 128, 48), (256, 224, 16), (384, 256, 12), (128, 128, 48), (192, 288, 16))
_RATE = 4e-3
_HELD_OUT = 40  # one still in this many


def main() -> None:
    options = prepared(__doc__, "stills in the layout of VOC, COCO or ECSSD", 17_000, OBJECT_HEAD)
    stills, random = read_stills(options.folders), np.random.default_rng(options.seed)
    print(f"{len(stills)} stills with {sum((still.kinds != CROWD).sum() for still in stills)} subjects", flush=True)
    backbone, head = Backbone(), ObjectHead().to(memory_format=torch.channels_last)
    held_out, stills = stills[::_HELD_OUT], [still for place, still in enumerate(stills) if place % _HELD_OUT]

    def cost(step: int) -> torch.Tensor:
        width, height, count = _SHAPES[step % len(_SHAPES)]
        features, truths, kinds = _batch([sample(stills, width, height, random) for _ in range(count)], backbone)
        return loss(head(*features), truths, kinds)

    for progress, mean in descend(head, cost, options.steps, _RATE):
        half, tight = _recall(mean, backbone, held_out)
        found = f"held-out subjects among the best ten boxes: {half:.3f} at IoU 0.5, {tight:.3f} at 0.75"
        print(f"{progress}; {found}", flush=True)
        _export(mean, _batch([sample(held_out, 256, 224, np.random.default_rng(0))], backbone)[0], options.out)


def _batch(stills: list[Still], backbone: Backbone) -> tuple[list[torch.Tensor], ...]:
    features = backbone.trunk(np.stack([still.picture for still in stills]))
    features += backbone.top(features[1])
    corners = [np.hstack([still.boxes[:, :2], still.boxes[:, :2] + still.boxes[:, 2:]]) for still in stills]
    return (
        [torch.as_tensor(level).contiguous(memory_format=torch.channels_last) for level in features],
        [torch.as_tensor(each, dtype=torch.float32) for each in corners],
        [torch.as_tensor(still.kinds) for still in stills],
    )


@torch.no_grad()
def _recall(head: ObjectHead, backbone: Backbone, stills: list[Still]) -> tuple[float, float]:
    random, fits = np.random.default_rng(0), []
    for still in stills:
        features, (truth,), (kinds,) = _batch([sample([still], 384, 256, random)], backbone)
        (logits,), (corners,), _ = decoded(head(*features))
        scores, best = logits[:, 0].clone(), []
        for _ in range(10):
            best.append(corners[scores.argmax()])
            scores[overlaps(corners, best[-1])[0] > 0.5] = -math.inf
        fits += overlaps(truth[kinds != CROWD][:, None], torch.stack(best))[0].amax(1).tolist()
    return float(np.mean(np.array(fits) > 0.5)), float(np.mean(np.array(fits) > 0.75))


def _export(head: ObjectHead, features: list[torch.Tensor], out: Path) -> None:
    inputs, outputs = ["fine", "middle", "coarse"], ["at8", "at16", "at32"]
    free = {name: {0: "n", 2: f"{name}_rows", 3: f"{name}_columns"} for name in inputs + outputs}
    torch.onnx.export(
        head, tuple(features), out, input_names=inputs, output_names=outputs, dynamic_axes=free, dynamo=False
    )


if __name__ == "__main__":
    main()
