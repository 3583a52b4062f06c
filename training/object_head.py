"""The head that proposes objects of any class, and its loss.

It is a feature pyramid that predicts each cell's distances to a box's sides, as in FCOS (Tian et al., 2019).
Each subject is taught to the cells nearest to its middle and its size. They learn to predict their box's overlap with
it, by the quality focal loss (Li et al., 2020).
"""

import torch
from stills import ALIVE, CROWD, SALIENT
from torch import Tensor, nn
from torch.nn import functional

STRIDES = (8, 16, 32)
_MATCHES = 8  # cells taught for each subject
_CELLS_ACROSS = 3.5  # of a subject, on the level that suits it best


def convolution(inputs: int, outputs: int, size: int = 1, *, relu: bool = True) -> nn.Sequential:
    """Pointwise if `size` is 1, and else depthwise."""
    conv = nn.Conv2d(inputs, outputs, size, padding=size // 2, groups=1 if size == 1 else inputs, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), *[nn.ReLU(inplace=True)] * relu)


class Block(nn.Sequential):
    def __init__(self, width: int, inner: int, size: int) -> None:
        super().__init__(
            convolution(width, width, size, relu=False),
            convolution(width, inner),
            convolution(inner, width, relu=False),
        )
        nn.init.constant_(self[2][1].weight, 0.3)

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class ObjectHead(nn.Module):
    """From the backbone's three maps to three of six channels: two logits (subject, alive) and four log distances."""

    def __init__(self) -> None:
        super().__init__()
        self.coarse = nn.Sequential(convolution(128, 96, relu=False), Block(96, 192, 5))
        self.into_middle, self.into_fine = convolution(96, 80, relu=False), convolution(80, 48, relu=False)
        self.from_middle, self.from_fine = convolution(96, 80, relu=False), convolution(64, 48, relu=False)
        self.middle = nn.Sequential(Block(80, 160, 5), Block(80, 160, 3), Block(80, 160, 5))
        self.fine = nn.Sequential(Block(48, 64, 3), Block(48, 64, 3))
        self.back_to_coarse = convolution(80, 96, relu=False)
        self.coarse_again = Block(96, 192, 5)
        self.outputs = nn.ModuleList(nn.Conv2d(width, 6, 1) for width in (48, 80, 96))
        for output in self.outputs:
            nn.init.normal_(output.weight, std=0.01)
            output.bias.data = torch.tensor([-4.0, 0.0, 0.7, 0.7, 0.7, 0.7])

    def forward(self, fine: Tensor, middle: Tensor, coarse: Tensor) -> list[Tensor]:
        coarse = self.coarse(coarse)
        middle = self.middle(
            self.from_middle(middle) + functional.interpolate(self.into_middle(coarse), scale_factor=2)
        )
        fine = self.fine(self.from_fine(fine) + functional.interpolate(self.into_fine(middle), scale_factor=2))
        coarse = self.coarse_again(coarse + self.back_to_coarse(functional.avg_pool2d(middle, 2)))
        return [output(level) for output, level in zip(self.outputs, (fine, middle, coarse), strict=True)]


def decoded(maps: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    """For all cells in a row: (n, cells, 2) logits, (n, cells, 4) corners, and (cells, 3) centres and strides."""
    logits, corners, centres = [], [], []
    for level, stride in zip(maps, STRIDES, strict=True):
        rows, columns = torch.meshgrid(torch.arange(level.shape[2]), torch.arange(level.shape[3]), indexing="ij")
        centre = (torch.stack([columns, rows], -1).reshape(-1, 2) + 0.5) * stride
        cells = level.flatten(2).transpose(1, 2)
        reach = cells[..., 2:].clamp(max=5).exp() * stride
        logits.append(cells[..., :2])
        corners.append(torch.cat([centre - reach[..., :2], centre + reach[..., 2:]], -1))
        centres.append(functional.pad(centre, (0, 1), value=stride))
    return torch.cat(logits, 1), torch.cat(corners, 1), torch.cat(centres)


def loss(maps: list[Tensor], truths: list[Tensor], kinds: list[Tensor]) -> Tensor:
    """`truths` holds the corners of each picture's subjects."""
    logits, corners, centres = decoded(maps)
    with torch.no_grad():
        matched = [_match(*each, centres) for each in zip(corners, truths, kinds, strict=True)]
        quality, counted, truth, kind = (torch.stack(part) for part in zip(*matched, strict=True))
    taught, entropy = quality > 0, functional.binary_cross_entropy_with_logits
    focus = (logits[..., 0].sigmoid() - quality) ** 2
    found = (entropy(logits[..., 0], quality, reduction="none") * focus * counted).sum()
    overlap, waste = overlaps(corners[taught], truth[taught])
    fitted = ((1 - overlap + waste) * (quality[taught] + 0.1)).sum()
    known = taught & (kind != SALIENT)
    alive = entropy(logits[..., 1][known], (kind[known] == ALIVE).float(), quality[known], reduction="sum")
    return (found + 2 * fitted + 0.2 * alive) / quality.sum().clamp(min=1)


def overlaps(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """Intersection over union, and the share of the enclosing box that neither covers."""
    low, high = torch.minimum(first, second), torch.maximum(first, second)
    common = (low[..., 2:] - high[..., :2]).clamp(min=0).prod(-1)
    union = sum((box[..., 2:] - box[..., :2]).prod(-1) for box in (first, second)) - common
    return common / union, 1 - union / (high[..., 2:] - low[..., :2]).prod(-1)


def _match(corners: Tensor, truth: Tensor, kinds: Tensor, cells: Tensor) -> tuple[Tensor, ...]:
    """For each cell: the score that it should give, whether that counts, and its subject's corners and kind."""
    centres, strides = cells[:, :2], cells[:, 2]
    middle, half = (truth[:, None, :2] + truth[:, None, 2:]) / 2, (truth[:, None, 2:] - truth[:, None, :2]) / 2
    inside = ((centres - middle).abs() < half.clamp(min=STRIDES[0] / 2)).all(-1)
    real = kinds != CROWD
    counted = ~inside[~real].any(0)
    if not real.any():
        return torch.zeros_like(strides), counted, torch.zeros_like(corners), torch.zeros_like(strides).long()
    truth, kinds, middle, half = truth[real], kinds[real], middle[real], half[real].clamp(min=2)
    level = (2 * half.prod(-1).sqrt() / _CELLS_ACROSS).clamp(STRIDES[0], STRIDES[-1])
    misfit = ((centres - middle) / half).square().sum(-1) + 0.5 * (strides / level).log2().square()
    nearness = torch.exp(-misfit) * inside[real]
    nearness *= torch.zeros_like(nearness).scatter_(1, nearness.topk(_MATCHES).indices, 1.0)
    nearest, owner = nearness.max(0)
    quality = overlaps(truth[owner], corners)[0] * (nearest > 0)
    return quality, counted | (quality > 0), truth[owner], kinds[owner]
