import msgspec
import pytest
import timm
import torch
import torchvision
from safetensors.torch import load_file, save_file

from clickbait.errors import ClickbaitError
from clickbait.networks.backbones import load_backbone, torch_device
from clickbait.networks.cards import all_cards, load_card
from clickbait.networks.weights import cached_path, sha256_of, weights_path

MOBILENET = load_card("mobilenetv3")
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def normalised(rgb, mean, std):
    return (rgb - torch.tensor(mean).view(3, 1, 1)) / torch.tensor(std).view(3, 1, 1)


def output_of(model, layer, pixels):
    outputs = []
    model.get_submodule(layer).register_forward_hook(lambda module, inputs, output: outputs.append(output.clone()))
    model.eval()(pixels)
    return outputs[0]


@pytest.fixture
def rgb():
    return torch.rand(1, 3, 64, 96, generator=torch.Generator().manual_seed(1))


@pytest.mark.parametrize("card", all_cards(), ids=lambda card: card.name)
def test_the_taps_are_as_the_card_says(card, rgb):
    assert card.layers[-1] == card.taps[-1].layer
    card = msgspec.structs.replace(card, layers=card.layers + card.deep_layers, taps=(*card.taps, card.deep_tap))
    backbone = load_backbone(card, None)
    assert not any(module.training for module in backbone.modules())
    assert [tap.stride for tap in card.taps] == [4, 8, 16, 32]
    assert [each.shape for each in backbone(rgb)] == [
        (1, t.channels, 64 // t.stride, 96 // t.stride) for t in card.taps
    ]


def test_googlenet_agrees_with_torchvision_and_its_transform_input(tmp_path, rgb):
    reference = torchvision.models.googlenet(transform_input=True, init_weights=False)
    for module in reference.modules():
        if isinstance(module, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(module.weight)
        if isinstance(module, torch.nn.BatchNorm2d):
            module.running_mean.normal_(0, 0.1)
            module.running_var.uniform_(0.5, 1.5)
    file = tmp_path / "googlenet.pth"
    torch.save(reference.state_dict(), file)
    card = msgspec.structs.replace(load_card("googlenet"), sha256=sha256_of(file), size_bytes=file.stat().st_size)

    ours = load_backbone(card, file)(normalised(rgb, card.mean, card.std))[-1]

    theirs = output_of(reference, "inception4e", normalised(rgb, IMAGENET_MEAN, IMAGENET_STD))
    assert theirs.std() > 0.1
    assert torch.allclose(ours, theirs, atol=1e-4 * theirs.max().item())


@pytest.mark.parametrize("name", ["mobilenetv3", "resnet18"])
def test_downloaded_weights_give_what_timm_gives(name, rgb):
    card = load_card(name)
    reference = timm.create_model(card.architecture)
    reference.load_state_dict(load_file(str(weights_path(card))))
    for tap, ours in zip(card.taps, load_backbone(card, weights_path(card))(rgb)):
        assert torch.equal(ours, output_of(reference, tap.layer, rgb))


class _WritesAFile:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_pickled_code_is_refused_and_not_run(tmp_path):
    torch.save({"conv_stem.weight": _WritesAFile(tmp_path / "ran")}, tmp_path / "weights.pth")
    with pytest.raises(ClickbaitError, match=r"weights\.pth"):
        load_backbone(MOBILENET, tmp_path / "weights.pth")
    assert not (tmp_path / "ran").exists()


def test_weights_that_do_not_fit_are_refused(tmp_path):
    file = tmp_path / "weights.safetensors"
    save_file({"conv_stem.weight": torch.zeros(3)}, str(file))
    with pytest.raises(ClickbaitError, match="does not hold mobilenetv3 weights"):
        load_backbone(MOBILENET, file)
    save_file({"conv_stem.weight": torch.full((16, 3, 3, 3), float("nan"))}, str(file))
    with pytest.raises(ClickbaitError, match="not finite"):
        load_backbone(MOBILENET, file)
    file.write_bytes(file.read_bytes()[:-10])
    with pytest.raises(ClickbaitError, match="damaged"):
        load_backbone(MOBILENET, file)


def test_a_damaged_cache_says_how_to_repair_it(tmp_path, monkeypatch):
    monkeypatch.setenv("CLICKBAIT_CACHE", str(tmp_path))
    cached_path(MOBILENET).parent.mkdir()
    cached_path(MOBILENET).write_bytes(b"rot")
    with pytest.raises(ClickbaitError, match="models fetch mobilenetv3"):
        load_backbone(MOBILENET, weights_path(MOBILENET))


def test_cuda_is_not_quietly_swapped_for_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert torch_device("auto").type == "cpu"
    with pytest.raises(ClickbaitError, match="no CUDA"):
        torch_device("cuda")
