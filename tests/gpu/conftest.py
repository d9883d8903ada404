"""Pretend CUDA devices. The arithmetic is the CPU's, and the rules are a GPU's.

A tensor is on a card if its storage is tagged so. Mixing devices fails, as does handing a card's
tensor to NumPy. Kernels, speed and what goes on inside torch's own functions are not rehearsed.
"""

import math
import threading
import weakref

import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

CPU = torch.device("cpu")
ACROSS_DEVICES = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "_parse_to"}
# These take their other arguments, or their second, from the CPU.
INDEXING = {"__getitem__", "__setitem__", "tensor_split"}
PACKED = {"_pack_padded_sequence", "_pad_packed_sequence", "gru", "lstm"}


def tensors_in(value):
    if isinstance(value, list | tuple):
        return [tensor for part in value for tensor in tensors_in(part)]
    return [value] if isinstance(value, Tensor) else []


class Cards:
    def __init__(self):
        self.capabilities = [(7, 0), (7, 5)]  # a V100, which this torch has no code for, and a T4
        self.largest = math.inf  # the elements of the largest result that fits
        self.storages = weakref.WeakKeyDictionary()
        self.used, self.refusals = set(), 0

    def device(self, tensor):
        strided = tensor.layout == torch.strided
        return self.storages.get(tensor.untyped_storage(), tensor.device) if strided else CPU

    def put(self, tensor, device):
        if device.type == "cuda" and tensor.layout == torch.strided:
            self.storages[tensor.untyped_storage()] = torch.device("cuda", device.index or 0)
            self.used.add(device.index or 0)
        return tensor


class Pretending(TorchFunctionMode):
    def __init__(self, cards):
        super().__init__()
        self.cards = cards

    def __torch_function__(self, function, types, args=(), kwargs=None):
        cards, name, kwargs = self.cards, function.__name__, dict(kwargs or {})
        if function == Tensor.device.__get__:
            return cards.device(args[0])
        if name in ("to", "cpu"):
            return self.move(args[0], *(args[1:] if name == "to" else [CPU]), **kwargs)
        if name in ACROSS_DEVICES:
            return function(*args, **kwargs)
        tensors = tensors_in([args, *kwargs.values()])
        if target := kwargs.get("device"):
            device = torch.device(target)
            kwargs["device"] = CPU if device.type == "cuda" else device
        else:
            device = self.common_device(name, tensors)
        result = function(*args, **kwargs)
        if target and tensors and result is tensors[0] and cards.device(result) != device:
            result = result.clone()  # as_tensor
        made = tensors_in(result)
        for tensor in made[:1] if name.startswith("_pa") else made:  # packing keeps lengths here
            if device.type == "cuda" and tensor.numel() > cards.largest:
                cards.refusals += 1
                raise torch.OutOfMemoryError("CUDA out of memory.")
            if not any(tensor is given for given in tensors) or name == "__get__":
                cards.put(tensor, device)
        return result

    def move(self, tensor, *args, copy=False, **kwargs):
        device, dtype, _, layout = torch._C._nn._parse_to(*args, **kwargs)
        here = self.cards.device(tensor)
        if args and isinstance(args[0], Tensor):
            device = self.cards.device(args[0])
        device = device or here
        real = CPU if device.type == "cuda" else device
        options = {"copy": copy or device != here, "memory_format": layout or torch.preserve_format}
        return self.cards.put(tensor.to(real, dtype or tensor.dtype, **options), device)

    def common_device(self, name, tensors):
        placed = [(tensor, self.cards.device(tensor)) for tensor in tensors]
        if name in PACKED and tensors[1].dtype == torch.long:
            assert placed.pop(1)[1] == CPU, "lengths must be on the CPU"
        on_card = [device for _, device in placed if device.type == "cuda"]
        if not on_card:
            return CPU
        if name in ("numpy", "__array__"):
            raise TypeError(f"can't convert {on_card[0]} tensor to numpy")
        strict = placed[:1] if name in INDEXING else [p for p in placed if p[0].dim()]
        if len({*on_card, *(device for _, device in strict)}) > 1:
            raise RuntimeError(f"{name}: expected all tensors to be on the same device")
        return on_card[0]


@pytest.fixture
def cards(monkeypatch):
    cards = Cards()

    def capability(device):
        return cards.capabilities[getattr(device, "index", device) or 0]

    for name, answer in {
        "init": lambda: None,
        "device_count": lambda: len(cards.capabilities),
        "get_arch_list": lambda: ["sm_75", "sm_80", "sm_90", "compute_90"],
        "get_device_capability": capability,
        "get_device_name": lambda device: "Tesla V100",
    }.items():
        monkeypatch.setattr(torch.cuda, name, answer)
    autocast, run = torch.autocast.__init__, threading.Thread.run
    monkeypatch.setattr(
        torch.autocast,
        "__init__",
        lambda self, device_type, *a, **k: autocast(self, "cpu", *a, **k),
    )

    def run_pretending(thread):  # a mode holds only in its own thread
        with Pretending(cards):
            run(thread)

    monkeypatch.setattr(threading.Thread, "run", run_pretending)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with Pretending(cards):
        yield cards
