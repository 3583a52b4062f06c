"""The head that fits a box to the target, and its loss.

Each cell of the view attends to a grid of keys over the box in the first view, and in a recent one. That is the
pixel-wise correlation of Alpha-Refine (Yan et al., 2021) under a softmax. Every cell then votes for each edge.
"""

import torch
from object_head import Block, convolution, overlaps
from torch import Tensor, nn
from torch.nn import functional

from lockon.appearance.box_fit import CONTEXT, KEYS

GRID, SPAN = 7, 1.4  # a template's keys across, and the boxes that they span
_KEY, _CELLS, _ = KEYS
_FINE, _MIDDLE = 32, 96  # channels
_USUAL_ERROR = -2.5  # its logarithm, in boxes
_CENTRES = (torch.arange(_CELLS) + 0.5) / _CELLS - 0.5
_PLACES = torch.stack(torch.meshgrid(_CENTRES, _CENTRES, indexing="xy")).flatten(1).repeat(2, 1)  # x, y, x, y


def _doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2)


class BoxHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.from_middle = nn.Sequential(convolution(96, _MIDDLE, relu=False), Block(_MIDDLE, 128, 3))
        self.fine_keys, self.middle_keys = convolution(64, _KEY, relu=False), convolution(_MIDDLE, _KEY, relu=False)
        self.from_matches, self.from_fine = convolution(2 * (GRID**2 + 1), _FINE), convolution(64, _FINE, relu=False)
        self.down = nn.Sequential(nn.Conv2d(_FINE, _MIDDLE, 2, 2, bias=False), nn.BatchNorm2d(_MIDDLE))
        self.place = nn.Parameter(0.1 * torch.randn(1, _MIDDLE, _CELLS // 2, _CELLS // 2))
        self.near, self.far = Block(_MIDDLE, 160, 5), nn.Sequential(Block(_MIDDLE, 160, 5), Block(_MIDDLE, 160, 3))
        self.whole = nn.Sequential(nn.Flatten(), nn.Linear(16 * _MIDDLE, 64), nn.ReLU(), nn.Linear(64, _MIDDLE))
        self.up = convolution(_MIDDLE, _FINE, relu=False)
        self.fine = nn.Sequential(Block(_FINE, 64, 3), Block(_FINE, 64, 3))
        self.votes = nn.Conv2d(_FINE, 9, 1)
        self.judge = nn.Sequential(nn.Linear(_MIDDLE + _FINE, 96), nn.ReLU(), nn.Linear(96, 7))
        nn.init.normal_(self.votes.weight, std=0.01)

    def encode(self, fine: Tensor, middle: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The view's keys, and its features at strides 8 and 16."""
        middle = self.from_middle(middle)
        keys = self.fine_keys(fine) + _doubled(self.middle_keys(middle))
        return keys * (keys.square().sum(1, keepdim=True) + 1e-6).rsqrt(), self.from_fine(fine), middle

    def fit(self, keys: Tensor, fine: Tensor, middle: Tensor, templates: Tensor) -> tuple[Tensor, ...]:
        """The box's corners, seven judgements of it, and what only training needs.

        The judgements are the logits of its overlap with the target, of showing what the first view does and what the
        recent one does, and the log of each edge's expected error.
        """
        matches = keys.permute(0, 2, 3, 1).flatten(1, 2) @ templates.transpose(1, 2)
        matches = matches.reshape(-1, _CELLS**2, 2, GRID**2)
        matches = torch.cat([3 * (10 * matches).softmax(-1).flatten(2), matches.amax(-1)], -1)
        fine = fine + self.from_matches(matches.reshape(-1, _CELLS, _CELLS, matches.shape[-1]).permute(0, 3, 1, 2))
        middle = self.near(middle + self.down(fine) + self.place)
        middle = self.far(middle + self.whole(functional.avg_pool2d(middle, 2))[..., None, None])
        fine = self.fine(fine + _doubled(self.up(middle)))
        votes = self.votes(fine).flatten(2)
        weights, edges = (3 * votes[:, :4]).softmax(-1), _PLACES + 0.1 * votes[:, 4:8]
        pooled = torch.cat([middle.mean((2, 3)), (fine.flatten(2) * weights.mean(1, keepdim=True)).sum(-1)], 1)
        return (weights * edges).sum(-1), self.judge(pooled), weights, edges, votes[:, 8]


class Shipped(nn.Module):
    """The head as lockon runs it: on one view, with the keys and corners of the first and the recent one."""

    def __init__(self, head: BoxHead) -> None:
        super().__init__()
        self.head = head

    def forward(self, fine: Tensor, middle: Tensor, known: Tensor, places: Tensor) -> tuple[Tensor, ...]:
        encoded = self.head.encode(fine, middle)
        corners, judged, *_ = self.head.fit(*encoded, template(known, places).reshape(1, -1, _KEY))
        return corners, judged[:, :3], (judged[:, 3:] + _USUAL_ERROR).exp(), encoded[0]


def template(keys: Tensor, corners: Tensor) -> Tensor:
    """(n, GRID², channels): the keys on a grid over each box."""
    steps = ((torch.arange(GRID) + 0.5) / GRID - 0.5) * SPAN
    middle, size = (corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]
    places = ((middle[..., None] + size[..., None] * steps) * _CELLS + (_CELLS - 1) / 2).clamp(0, _CELLS - 1)
    across, down = (1 - (places[..., None] - torch.arange(_CELLS)).abs()).clamp(min=0).unbind(1)  # bilinear weights
    rows = keys.reshape(-1, _KEY * _CELLS, _CELLS) @ across.transpose(1, 2)
    rows = rows.reshape(-1, _KEY, _CELLS, GRID).permute(0, 2, 3, 1).reshape(-1, _CELLS, GRID * _KEY)
    return (down @ rows).reshape(-1, GRID**2, _KEY)


def loss(outputs: tuple[Tensor, ...], truth: Tensor, taught: Tensor, same: Tensor) -> Tensor:
    """`taught` weighs each box's errors. `same`, (n, 2), says how far it is the first and the recent view's thing."""
    corners, judged, weights, edges, inside = outputs
    entropy, size = functional.binary_cross_entropy_with_logits, (truth[:, 2:] - truth[:, :2]).repeat(1, 2)
    overlap, waste = overlaps(corners, truth)
    error = (corners - truth).abs() / size
    scatter = (weights * (edges - truth[..., None]).abs()).sum(-1) / size
    depth = torch.minimum(_PLACES[:2] - truth[:, :2, None], truth[:, 2:, None] - _PLACES[:2])
    covered = (depth * _CELLS + 0.5).clamp(0, 1).prod(1)
    spread = judged[:, 3:] + _USUAL_ERROR
    doubt = (error.detach() * size * CONTEXT * (-spread).exp() + spread).mean(1)
    fitted = 1 - overlap + waste + 2 * error.mean(1) + 0.5 * scatter.mean(1) + 0.1 * doubt
    fitted = fitted + entropy(inside, covered, reduction="none").mean(1)
    quality = overlap.detach().clamp(0, 1) * same.amax(1)
    return (fitted * taught).mean() + 0.5 * entropy(judged[:, 0], quality) + 0.4 * entropy(judged[:, 1:3], same)
