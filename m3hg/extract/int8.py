"""Run an encoder's linear layers in 8-bit integers, on x86 CPUs that lack bfloat16.

Each token has a scale of its own, so its output does not depend on the batch. A few channels of a
transformer are huge and would take the whole range, so channels are first centred and evened out,
as in SmoothQuant (arxiv.org/abs/2211.10438).
"""

from collections.abc import Callable
from contextlib import ExitStack

import torch
from torch import Tensor, nn

from m3hg.conversation import Conversation, Utterance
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


class Int8Linear(nn.Module):
    """`linear`, for inputs like `sample` [tokens, features]."""

    def __init__(self, linear: nn.Linear, sample: Tensor) -> None:
        super().__init__()
        mean = sample.mean(dim=0)
        reach = (sample - mean).abs().amax(dim=0) + 1e-6
        excess = (reach / reach.median()).clamp(min=1) ** SMOOTHING
        self.gain, self.shift = 1 / excess, -mean / excess
        self.bias = linear(mean)
        weight = linear.weight * excess
        self.scales = weight.abs().amax(dim=1).clamp(min=1e-12) / LARGEST_WEIGHT
        integers = weight.div_(self.scales[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(integers, None)
        self.zero_points = torch.zeros(len(weight), dtype=torch.long)

    def forward(self, x: Tensor) -> Tensor:
        x = torch.addcmul(self.shift, x, self.gain)
        scale = torch.maximum(x.amax(-1, True), -x.amin(-1, True)).clamp_(min=1e-12) / 127
        integers = x.div_(scale).add_(ZERO_POINT + 0.5).to(torch.uint8)  # the cast rounds down
        operands = integers, 1.0, ZERO_POINT, self.packed, self.scales, self.zero_points, None
        y = torch.ops.onednn.qlinear_pointwise(*operands, 1.0, 0, torch.float32, "none", [], "")
        return torch.addcmul(self.bias, y, scale, out=y)


def gains_from_int8(device: torch.device) -> bool:
    return (
        device.type == "cpu"
        and compute_dtype(device) == torch.float32
        and torch.backends.mkldnn.is_available()
        and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    )


@torch.no_grad()
def quantise(layers: nn.Module, run: Callable[[Conversation], object]) -> None:
    """Replace each linear layer that `run` passes through."""
    samples: dict[nn.Module, Tensor] = {}

    def keep(linear: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        samples[linear] = inputs[0].flatten(0, -2)

    linears = {name: m for name, m in layers.named_modules() if isinstance(m, nn.Linear)}
    with ExitStack() as hooks:
        for linear in linears.values():
            hooks.enter_context(linear.register_forward_pre_hook(keep))
        run(CALIBRATION)
    for name, linear in linears.items():
        if linear in samples:
            layers.set_submodule(name, Int8Linear(linear, samples[linear]))
