"""Adadelta (Zeiler, 2012), with the constants of `torch.optim.Adadelta` and the same steps.

PyTorch's has no fused form. It sweeps each tensor through memory ten times, and the paper's last
convolution alone has 7.7 million weights. This one works through pieces that stay in the cache.
"""

from typing import Dict, Sequence

import torch

_DECAY = 0.9
_EPSILON = 1e-6
_CPU_PIECE = 2**16


class Adadelta:
    def __init__(self, parameters: Dict[str, torch.Tensor], rate: float) -> None:
        self._parameters = parameters
        self._rate = rate
        # Running means of squares, with epsilon already added: without it they decay into slow denormal numbers.
        self.mean_squares = {
            f"{quantity}.{name}": torch.full_like(parameter, _EPSILON)
            for quantity in ("gradient", "update")
            for name, parameter in parameters.items()
        }

    @torch.no_grad()
    def step(self, gradients: Sequence[torch.Tensor]) -> None:
        """`gradients` are in the order of the parameters."""
        epsilon = gradients[0].new_tensor(_EPSILON)
        for (name, parameter), gradient in zip(self._parameters.items(), gradients):
            tensors = parameter, gradient, self.mean_squares[f"gradient.{name}"], self.mean_squares[f"update.{name}"]
            rows = len(parameter) if parameter.is_cuda else _rows_per_piece(parameter)
            for weights, slope, slope_squares, update_squares in zip(*(tensor.split(rows) for tensor in tensors)):
                scratch = torch.addcmul(epsilon, slope, slope)
                slope_squares.lerp_(scratch, 1 - _DECAY)
                update = torch.div(slope_squares, update_squares, out=scratch).rsqrt_().mul_(slope)
                weights.sub_(update, alpha=self._rate)
                update_squares.lerp_(torch.addcmul(epsilon, update, update, out=scratch), 1 - _DECAY)


def _rows_per_piece(parameter: torch.Tensor) -> int:
    return max(1, _CPU_PIECE * torch.get_num_threads() * len(parameter) // parameter.numel())
