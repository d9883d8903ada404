"""A Hugging Face encoder that can run a range of its layers, and a LoRA adapter for it."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from m3hg.errors import M3hgError
from m3hg.extract.loading import load_model, loading
from m3hg.utils.hardware import autocast, compute_dtype

MAX_TOKENS = 512
LORA_ALPHA = 32


class LoRA(nn.Module):
    """LoRA (arxiv.org/abs/2106.09685): a trainable update beside a frozen linear layer."""

    def __init__(self, linear: nn.Linear, rank: int) -> None:
        super().__init__()
        bound = linear.in_features**-0.5
        self.down = nn.Parameter(torch.empty(rank, linear.in_features).uniform_(-bound, bound))
        self.up = nn.Parameter(torch.zeros(linear.out_features, rank))
        self._hook = linear.register_forward_hook(self._add_update)

    @torch.no_grad()
    def merge_into(self, linear: nn.Linear) -> None:
        """Make the update part of the layer's weight, which saves two products a call."""
        weight = linear.weight.float().addmm_(self.up, self.down, alpha=LORA_ALPHA / len(self.down))
        linear.weight.data = weight.to(linear.weight.dtype)
        self._hook.remove()

    def _add_update(self, _: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        low = inputs[0].flatten(0, -2) @ self.down.T
        scale = LORA_ALPHA / len(self.down)
        return torch.addmm(output.flatten(0, -2), low, self.up.T, alpha=scale).view_as(output)


class Backbone(nn.Module):
    """A frozen encoder and its tokenizer. Layers count from 1; layer 0 is the embeddings."""

    def __init__(
        self, folder: Path, device: torch.device, kind: Any = transformers.AutoModel
    ) -> None:
        super().__init__()
        with loading(folder, "a text encoder", "Name a BERT-like Hugging Face model."):
            self.model = load_model(kind, folder)
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                folder, trust_remote_code=False
            )
            marks = (self.tokenizer.cls_token_id, self.tokenizer.sep_token_id)
            if None in marks or self.model.config.is_encoder_decoder:
                raise ValueError(f"it is a {self.model.config.model_type} model")
            # Without its vocabulary files, transformers builds a tokenizer of special tokens alone.
            if len(self.tokenizer) <= len(self.tokenizer.all_special_tokens):
                raise ValueError("it has no vocabulary; save its tokenizer there too")
        self.tokenizer(
            "", split_special_tokens=True
        )  # the first call changes it, so not in a thread
        self.model.requires_grad_(False)
        self.device = device
        config = self.model.config
        self.width: int = config.hidden_size
        self.depth: int = config.num_hidden_layers
        # RoBERTa's family keeps two positions for padding.
        self.max_tokens = min(MAX_TOKENS, getattr(config, "max_position_embeddings", 514) - 2)
        self._stack = self._find_layers(folder)
        for name, module in self.model.named_modules():
            if isinstance(module, nn.Linear):
                module.to(compute_dtype(device))
            elif isinstance(module, nn.Dropout) and name.endswith("self.dropout"):
                module.p = 0.0  # dropout on attention weights rules out the fused kernel
        self.adapter = nn.ModuleDict()
        self.to(device).eval()

    def _find_layers(self, folder: Path) -> str:
        for name, module in self.model.named_modules():
            if isinstance(module, nn.ModuleList) and len(module) == self.depth:
                return name
        raise M3hgError(f"{folder}: its layers share weights. Name a BERT-like model instead.")

    @property
    def layers(self) -> Any:
        return self.model.get_submodule(self._stack)

    def adapt(self, frozen: int, top: int, rank: int) -> None:
        """Give every linear layer above layer `frozen`, up to `top`, a trainable update."""
        for layer in range(frozen + 1, top + 1):
            self.adapter[str(layer)] = nn.ModuleList(LoRA(m, rank) for m in self.linears(layer))
        self.adapter.to(self.device)
        adapted = set(self.layers[frozen:top].modules())
        for module in self.model.modules():
            if isinstance(module, nn.Dropout) and module not in adapted:
                module.p = 0.0

    def merge_adapter(self) -> None:
        """Give up training, to run faster."""
        adapter: Any = self.adapter
        for layer, updates in adapter.items():
            for update, linear in zip(updates, self.linears(int(layer)), strict=True):
                update.merge_into(linear)
        adapter.clear()

    def linears(self, layer: int) -> list[nn.Linear]:
        return [m for m in self.layers[layer - 1].modules() if isinstance(m, nn.Linear)]

    def hidden_states(self, rows: Sequence[Tensor], layers: Sequence[int]) -> Tensor:
        """The outputs of `layers` for `rows` of token ids: [tokens in all, layers, width].

        No layer above the last of them runs. Nothing shared is changed, so threads may call this.
        """
        lengths = torch.tensor([len(row) for row in rows], device=self.device)
        ids = pad_sequence(list(rows), True, self.tokenizer.pad_token_id).to(self.device)
        mask = torch.arange(ids.shape[1], device=self.device) < lengths[:, None]
        outputs: dict[int, Tensor] = {}

        def recording(number: int, layer: nn.Module) -> nn.Module:
            def forward(*inputs: Any, **options: Any) -> Any:
                output = layer(*inputs, **options)
                if number in layers:
                    outputs[number] = (output[0] if isinstance(output, tuple) else output)[mask]
                return output

            twin = copy(layer)
            twin.forward = forward  # type: ignore[method-assign]
            return twin

        stack = nn.ModuleList(recording(n + 1, self.layers[n]) for n in range(max(layers)))
        model = _with_submodule(self.model, self._stack, stack)
        with autocast(self.device):
            model.base_model(input_ids=ids, attention_mask=mask.long())
        return torch.stack([outputs[number].float() for number in layers], dim=1)


def _with_submodule(module: nn.Module, path: str, new: nn.Module) -> Any:
    """A shallow copy of `module`, sharing its weights, with `new` at the dotted `path`."""
    name, _, rest = path.partition(".")
    child = _with_submodule(module.get_submodule(name), rest, new) if rest else new
    twin = copy(module)
    twin._modules = module._modules | {name: child}
    return twin
