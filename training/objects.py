"""Train the object head on the frozen backbone, and write it where the package reads it."""

import argparse
import copy
import math
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from augmentation import sample
from object_head import ObjectHead, decoded, loss, overlaps
from stills import CROWD, Still, read_stills

from lockon.appearance.network import OBJECT_HEAD, Backbone

# Width, height and batch size: whole frames, upright ones, and the close looks at small movers.
_SHAPES = ((320, 192, 16), (128, 128, 48), (256, 224, 16), (384, 256, 12), (128, 128, 48), (192, 288, 16))
_RATE, _DECAY, _WARM_UP = 4e-3, 0.03, 200
_HELD_OUT = 40  # one still in this many
_REPORT = 1000  # steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="stills in the layout of VOC, COCO or ECSSD")
    parser.add_argument("--steps", type=int, default=17_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--out", type=Path, default=OBJECT_HEAD)
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    torch.set_num_threads(options.threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(options.threads)
    stills = read_stills(options.folders)
    print(f"{len(stills)} stills with {sum((still.kinds != CROWD).sum() for still in stills)} subjects", flush=True)
    train(stills, options.steps, np.random.default_rng(options.seed), options.out)


def train(stills: list[Still], steps: int, random: np.random.Generator, out: Path) -> None:
    if torch.cuda.is_available():
        torch.set_default_device("cuda")
    backbone, head = Backbone(), ObjectHead().to(memory_format=torch.channels_last)
    held_out, stills = stills[::_HELD_OUT], [still for place, still in enumerate(stills) if place % _HELD_OUT]
    kernels, others = ([p for p in head.parameters() if (p.ndim > 1) == wanted] for wanted in (True, False))
    optimiser = torch.optim.AdamW([{"params": kernels, "weight_decay": _DECAY}, {"params": others, "weight_decay": 0}])
    mean = copy.deepcopy(head).eval()  # of the recent weights, which is steadier than the latest
    began, losses = time.monotonic(), []
    for step in range(1, steps + 1):
        for group in optimiser.param_groups:
            group["lr"] = _RATE * min(step / _WARM_UP, 1) * (0.51 + 0.49 * math.cos(math.pi * step / steps))
        width, height, count = _SHAPES[step % len(_SHAPES)]
        features, truths, kinds = _batch([sample(stills, width, height, random) for _ in range(count)], backbone)
        cost = loss(head(*features), truths, kinds)
        optimiser.zero_grad()
        cost.backward()
        torch.nn.utils.clip_grad_norm_(head.parameters(), 5.0)
        optimiser.step()
        losses.append(cost.item())
        for old, new in zip(mean.state_dict().values(), head.state_dict().values(), strict=True):
            if old.is_floating_point():
                old.lerp_(new, max(10 / (10 + step), 0.003))
        if step % _REPORT == 0 or step == steps:
            half, tight = _recall(mean, backbone, held_out)
            print(
                f"step {step}, {time.monotonic() - began:.0f} s: loss {np.mean(losses[-_REPORT:]):.3f}; "
                f"held-out subjects among the best ten boxes: {half:.3f} at IoU 0.5, {tight:.3f} at 0.75",
                flush=True,
            )
            _export(mean, features, out)


def _batch(stills: list[Still], backbone: Backbone) -> tuple[list[torch.Tensor], ...]:
    features = backbone(np.stack([still.picture for still in stills]))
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
