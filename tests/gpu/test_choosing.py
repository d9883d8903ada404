import pytest
import torch

from m3hg.errors import M3hgError
from m3hg.monitor import Monitor
from m3hg.utils.hardware import choose_device, choose_devices, compute_dtype, halving
from m3hg.utils.memory import guarding_memory


class Notices(Monitor):
    said = ""

    def notice(self, message):
        self.said += message


def test_the_pretence_keeps_a_gpus_rules(cards):
    there, here = torch.ones(2, device="cuda:1"), torch.ones(2)
    assert (there * torch.tensor(2))[here.long()].device == torch.device("cuda:1")
    assert there.cpu().numpy().tolist() == [1, 1] and here.device.type == "cpu"
    for mistake in (there.numpy, lambda: there + here, lambda: here[there.long()]):
        with pytest.raises((RuntimeError, TypeError), match=r"same device|to numpy"):
            mistake()


def test_the_first_card_that_torch_can_drive_is_chosen(cards):
    torch.backends.cuda.enable_cudnn_sdp(True)
    assert choose_devices(None) == ["cuda:1"] and not torch.backends.cuda.cudnn_sdp_enabled()
    assert choose_devices("cpu") == ["cpu"] and choose_device("cpu").type == "cpu"
    for gpu, said in {0: "no code for the Tesla V100.*Choose from 1", 2: "no such GPU"}.items():
        with pytest.raises(M3hgError, match=said):
            choose_device(gpu)
    with pytest.raises(M3hgError, match="give GPU numbers"):
        choose_device("cuda")


@pytest.mark.parametrize(
    ("capability", "device"), [((7, 0), "cpu"), ((8, 9), "cuda:0"), ((12, 0), "cuda:0")]
)
def test_a_card_needs_code_of_its_generation_or_ptx(cards, capability, device):
    cards.capabilities, notices = [capability], Notices()
    assert choose_devices([0], notices) == [device]
    assert ("no code for" in notices.said) == (device == "cpu")


def test_an_old_driver_is_named(cards, monkeypatch):
    def init():
        raise RuntimeError(
            "The NVIDIA driver on your system is too old (found version 11040). Please update..."
        )

    monkeypatch.setattr(torch.cuda, "init", init)
    notices = Notices()
    assert choose_devices(None, notices) == ["cpu"]
    assert "too old (found version 11040). Update the driver" in notices.said


def test_bfloat16_is_asked_of_the_chosen_card(cards):
    cards.capabilities = [(7, 5), (8, 0)]
    dtypes = [compute_dtype(choose_device(gpu)) for gpu in (0, 1)]
    assert dtypes == [torch.float32, torch.bfloat16]


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory."),
        RuntimeError("CUDA error: out of memory"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    ],
)
def test_a_full_gpu_halves_the_batch_or_gives_one_message(error):
    def run(items, most):
        if len(items) > most:
            raise error
        return list(items)

    assert halving(lambda items: run(items, 2), range(7)) == [*range(7)]
    for attempt in (lambda: halving(lambda items: run(items, 0), range(7)), lambda: run([1], 0)):
        with pytest.raises(M3hgError, match="--gpu cpu"), guarding_memory():
            attempt()


def test_full_memory_is_one_message_and_other_errors_pass():
    with pytest.raises(M3hgError, match="machine has too little"), guarding_memory():
        torch.empty(2**60, dtype=torch.uint8)
    with pytest.raises(RuntimeError, match="size"), guarding_memory():
        torch.ones(2) + torch.ones(3)
