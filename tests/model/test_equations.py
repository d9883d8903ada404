"""Eq. 2 and 9, written out for one conversation or pair at a time."""

import math

import torch
from torch.nn.functional import layer_norm

from m3hg.model.batch import padding_mask
from m3hg.model.config import PAPER
from m3hg.model.context import GRUContext
from m3hg.model.heads import PairMLP, RelativePositionEncoding


def test_the_gru_context_is_equation_2():
    torch.manual_seed(0)
    context, lengths, e = GRUContext(6, PAPER).eval(), [2, 5, 1], torch.randn(8, 6)
    expected = []
    for own in e.split(lengths):
        e_prime = layer_norm(own + context.gru(own)[0], [6])
        expected.append(layer_norm(own + e_prime + context.ffn(e_prime), [6]))
    torch.testing.assert_close(context(e, padding_mask(torch.tensor(lengths))), torch.cat(expected))


def test_positions_are_smoothed_by_an_rbf_kernel_and_clamped():
    encoding = RelativePositionEncoding()
    for distance, clamped in {0: 0, -3: -3, 12: 12, 40: 12, -13: -12}.items():
        kernel = torch.tensor([math.exp(-((clamped - other) ** 2)) for other in range(-12, 13)])
        expected = kernel / kernel.sum() @ encoding.table
        torch.testing.assert_close(encoding(torch.tensor(distance)), expected)


def test_the_pair_head_is_equation_9(random_batch):
    inputs, turns = random_batch(0, [4, 3])
    head, z_e, z_c = PairMLP(6, 5, 0, interactions=False), inputs.values["t"], inputs.values["a"]
    (i, j), (rpe, position) = turns.pairs, head.position
    layers = head.emotion, head.cause, position
    weight, bias = torch.cat([x.weight for x in layers], dim=1), sum(x.bias for x in layers)
    expected = head.output(torch.cat([z_e[i], z_c[j], rpe(i - j)], dim=1) @ weight.T + bias)
    torch.testing.assert_close(head(z_e, z_c, turns), expected[:, 0])
