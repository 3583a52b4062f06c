"""What the training of both heads shares: the options, the optimiser and its schedule."""

import argparse
import copy
import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
import torch

_DECAY, _WARM_UP = 0.03, 200
_REPORT = 1000  # steps


def prepared(description: str, folders: str, steps: int, out: Path) -> argparse.Namespace:
    """The command's options, with the seed and the threads set."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folders", type=Path, nargs="+", help=folders)
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--out", type=Path, default=out)
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    torch.set_num_threads(options.threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(options.threads)
    if torch.cuda.is_available():
        torch.set_default_device("cuda")
    return options


def descend(
    head: torch.nn.Module, loss: Callable[[int], torch.Tensor], steps: int, rate: float
) -> Iterator[tuple[str, torch.nn.Module]]:
    """Now and then, a line on the progress and the mean of the recent weights, which is steadier than the latest."""
    kernels, others = ([p for p in head.parameters() if (p.ndim > 1) == wanted] for wanted in (True, False))
    groups = [{"params": kernels, "weight_decay": _DECAY}, {"params": others, "weight_decay": 0}]
    optimiser, mean = torch.optim.AdamW(groups, fused=True), copy.deepcopy(head).eval()
    pairs = list(zip(mean.state_dict().values(), head.state_dict().values(), strict=True))
    began, losses = time.monotonic(), []
    for step in range(1, steps + 1):
        for group in optimiser.param_groups:
            group["lr"] = rate * min(step / _WARM_UP, 1) * (0.51 + 0.49 * math.cos(math.pi * step / steps))
        cost = loss(step)
        optimiser.zero_grad()
        cost.backward()
        torch.nn.utils.clip_grad_norm_(head.parameters(), 5.0)
        optimiser.step()
        losses.append(cost.item())
        for old, new in pairs:
            if old.is_floating_point():
                old.lerp_(new, max(10 / (10 + step), 0.003))
        if step % _REPORT == 0 or step == steps:
            yield f"step {step}, {time.monotonic() - began:.0f} s: loss {np.mean(losses[-_REPORT:]):.3f}", mean
