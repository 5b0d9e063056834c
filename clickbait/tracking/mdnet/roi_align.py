"""RT-MDNet's adaptive RoIAlign."""

from typing import Tuple

import torch
from torch.nn import functional

POINTS = 7  # along each side of a region


def roi_align(feature_map: torch.Tensor, regions: torch.Tensor) -> torch.Tensor:
    """Sample a (channels, rows, columns) map on a 7x7 grid in each region, giving (regions, channels, 7, 7).

    A region is centre x, centre y, width and height in cells, where the first cell's centre is 0,0. Each point
    blends four cells, which lie farther apart the larger the region is. Cells outside the map count as 0.
    """
    channels, rows, columns = feature_map.shape
    x_cells, x_weights = _neighbours(regions[:, 0], regions[:, 2], columns)
    y_cells, y_weights = _neighbours(regions[:, 1], regions[:, 3], rows)
    cells = y_cells[:, :, None, :, None] * columns + x_cells[:, None, :, None, :]
    weights = y_weights[:, :, None, :, None] * x_weights[:, None, :, None, :]
    # A weighted sum of whole rows of a table. It runs across the channels with vector instructions, which
    # torchvision's CPU kernel does not, and that kernel cannot spread its four cells.
    table = feature_map.permute(1, 2, 0).reshape(-1, channels).contiguous()
    points = functional.embedding_bag(
        cells.reshape(-1, 4), table, mode="sum", per_sample_weights=weights.reshape(-1, 4)
    )
    return points.view(-1, POINTS, POINTS, channels).permute(0, 3, 1, 2)


def _neighbours(centres: torch.Tensor, sides: torch.Tensor, length: int) -> Tuple[torch.Tensor, torch.Tensor]:
    """Along one axis, each point's two cells and their weights: both (regions, 7, 2)."""
    bins = sides[:, None] / POINTS
    points = centres[:, None] + bins * (torch.arange(POINTS, device=centres.device) - POINTS // 2)
    spread = bins.round().clamp(min=1)
    first = (points - (spread - 1) / 2).floor()
    share = (points - first) / spread
    cells = torch.stack([first, first + spread], dim=-1)
    weights = torch.stack([1 - share, share], dim=-1) * ((cells >= 0) & (cells < length))
    return cells.clamp(0, length - 1).long(), weights
