"""Run an encoder's linear layers in 8-bit integers, on x86 CPUs that lack bfloat16.

Each token has a scale of its own, so its output does not depend on the batch. A few channels of a
transformer are huge and would take the whole range, so channels are first centred and evened out,
as in SmoothQuant (arxiv.org/abs/2211.10438).
"""

from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from m3hg.conversation import Conversation, Utterance
from m3hg.extract.backbone import Backbone
from m3hg.extract.tokens import tokenise
from m3hg.utils.hardware import compute_dtype

# Any varied text shows which channels are large. Saved models' answers depend on this one.
CALIBRATION = Conversation(
    "calibration",
    [
        Utterance(1, "A", "Morning! I booked the 9:40 to Leeds, is that OK?"),
        Utterance(2, "B", "Wait, WHAT? You never told me... I can not believe this!"),
        Utterance(3, "A", "sorry i thought you knew, honestly i feel awful about it"),
        Utterance(4, "B", "Ugh. Fine. Just send me the receipt for $120, please."),
        Utterance(5, "A", "Thank you so much, that is wonderful news 😊"),
        Utterance(6, "B", "你怎么不早说？我都快急死了！"),
    ],
)
SMOOTHING = 0.35  # the share of a channel's excess, in logarithms, that moves into the weights
LARGEST_WEIGHT = 63  # with all eight bits, AVX2's sums of two products would overflow
ZERO_POINT = 128


class Int8Matrix:
    """Called on x, it gives `x @ weight.T`."""

    def __init__(self, weight: Tensor) -> None:
        self.scales = _largest(weight).squeeze(1) / LARGEST_WEIGHT
        integers = (weight / self.scales[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(integers.contiguous(), None)
        self.zero_points = torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, x: Tensor) -> Tensor:
        scale = _largest(x) / 127
        integers = (x / scale).add_(ZERO_POINT + 0.5).to(torch.uint8)  # the cast rounds down
        operands = integers, 1.0, ZERO_POINT, self.packed, self.scales, self.zero_points, None
        y = torch.ops.onednn.qlinear_pointwise(*operands, 1.0, 0, torch.float32, "none", [], "")
        return y.mul_(scale)


class Int8Linear:
    """The forward pass of the frozen `linear`, for inputs like `sample` [tokens, features]."""

    def __init__(self, linear: nn.Linear, sample: Tensor, backward: bool) -> None:
        mean = sample.mean(dim=0)
        reach = (sample - mean).abs().amax(dim=0) + 1e-6
        excess = (reach / reach.median()).clamp(min=1) ** SMOOTHING
        self.gain, self.shift = 1 / excess, -mean / excess
        self.bias = F.linear(mean, linear.weight, linear.bias)
        self.matrix = Int8Matrix(linear.weight * excess)
        self.transpose = Int8Matrix(linear.weight.T) if backward else None

    def __call__(self, x: Tensor) -> Tensor:
        return _Product.apply(x, self)


class _Product(torch.autograd.Function):
    """The input's gradient is in 8 bits too, as in SwitchBack (arxiv.org/abs/2304.13013)."""

    @staticmethod
    def forward(context: Any, x: Tensor, layer: Int8Linear) -> Tensor:
        context.transpose = layer.transpose
        return layer.matrix(torch.addcmul(layer.shift, x, layer.gain)).add_(layer.bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.transpose(gradient.contiguous()), None


def gains_from_int8(device: torch.device) -> bool:
    return (
        device.type == "cpu"
        and compute_dtype(device) == torch.float32
        and torch.backends.mkldnn.is_available()
        and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    )


@torch.no_grad()
def quantise(backbone: Backbone, top: int) -> None:
    """Convert layers 1 to `top`, if the hardware gains by it. Any adapter stays in float32."""
    if not gains_from_int8(backbone.device):
        return
    samples: dict[Any, Tensor] = {}

    def keep(linear: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        samples[linear] = inputs[0].flatten(0, -2)

    row, *_ = tokenise(CALIBRATION, backbone.tokenizer, backbone.max_tokens).rows
    linears = {m: layer for layer in range(1, top + 1) for m in backbone.linears(layer)}
    with ExitStack() as hooks:
        for linear in linears:
            hooks.enter_context(linear.register_forward_pre_hook(keep))
        backbone.hidden_states([row.ids], [top])
    for linear, sample in samples.items():
        linear.forward = Int8Linear(linear, sample, str(linears[linear]) in backbone.adapter)
        del linear.weight


def _largest(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(-1, True), -rows.amin(-1, True)).clamp_(min=1e-20)
