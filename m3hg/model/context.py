"""Unimodal context (section 4.3): from a modality's features E to its nodes H'."""

from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from m3hg.model.base import ReadFeatures
from m3hg.model.batch import Inputs, pad, padding_mask
from m3hg.model.config import FitConfig
from m3hg.model.heads import mlp


class SelfAttentionContext(nn.Module):
    """Text: multi-head self-attention over a conversation's utterances."""

    def __init__(self, width: int, config: FitConfig) -> None:
        super().__init__()
        heads = config.heads if width % config.heads == 0 else 1
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True)
        self.dropout = nn.Dropout(config.dropout)
        self.norm = nn.LayerNorm(width)

    def forward(self, e: Tensor, padding: Tensor) -> Tensor:
        padded = pad(e, padding)
        attended, _ = self.attention(padded, padded, padded, padding, need_weights=False)
        return self.norm(e + self.dropout(attended[~padding]))


class GRUContext(nn.Module):
    """Audio and video: Eq. 2, in both directions along the turns."""

    def __init__(self, width: int, config: FitConfig) -> None:
        super().__init__()
        self.gru = nn.GRU(width, (width + 1) // 2, batch_first=True, bidirectional=True)
        self.ffn = mlp(width, width, width, config.dropout)
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, e: Tensor, padding: Tensor) -> Tensor:
        recurrent = run_packed(self.gru, pad(e, padding), padding)
        e_prime = self.first_norm(e + recurrent[~padding][:, : e.shape[1]])
        return self.second_norm(e + e_prime + self.ffn(e_prime))


class UnimodalEncoder(nn.Module):
    """Turns whose clip is missing are left out altogether: zeros would count as evidence."""

    def __init__(self, modality: str, features: dict[str, int], config: FitConfig) -> None:
        super().__init__()
        self.width = config.width
        self.standardise = ReadFeatures(modality, features)
        projection = nn.Linear(features[modality], config.width)
        early = config.project_first
        self.before = nn.Sequential(*([nn.Dropout(config.dropout), projection] if early else []))
        context = SelfAttentionContext if modality == "t" else GRUContext
        self.context = context(config.width if early else features[modality], config)
        self.after = nn.Identity() if early else projection

    def forward(self, inputs: Inputs, conversation: Tensor) -> Tensor:
        """[N, width]. `conversation` [N] is the number of each turn's conversation."""
        e, present = self.standardise(inputs), inputs.present[self.standardise.modality]
        h = e.new_zeros(len(e), self.width)
        if present.any():
            lengths = conversation[present].unique_consecutive(return_counts=True)[1]
            h[present] = self.after(self.context(self.before(e[present]), padding_mask(lengths)))
        return h


class BiLSTM(nn.Module):
    """The baselines' context along the turns: [N, features] to [N, width]."""

    width = 200

    def __init__(self, features: int, dropout: float) -> None:
        super().__init__()
        self.lstm = nn.LSTM(features, self.width // 2, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, padding: Tensor) -> Tensor:
        return self.dropout(run_packed(self.lstm, pad(x, padding), padding)[~padding])


def run_packed(rnn: nn.RNNBase, padded: Tensor, padding: Tensor) -> Tensor:
    """Run `rnn` packed, so that its backward direction does not start in the padding."""
    packed = pack_padded_sequence(padded, (~padding).sum(1).cpu(), True, enforce_sorted=False)
    return pad_packed_sequence(rnn(packed)[0], batch_first=True)[0]
