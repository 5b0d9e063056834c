import math
from statistics import mean

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from clickbait.errors import ClickbaitError
from clickbait.settings import Settings
from clickbait.settings.tracking import TrackingSettings
from clickbait.tracking import make_tracker
from clickbait.tracking.mdnet import checkpoint
from clickbait.tracking.mdnet.network import load_network
from clickbait.tracking.mdnet.offline import Domain, Example, OfflineTraining, instance_loss
from clickbait.tracking.mdnet.variants import VARIANTS
from tests.tracking.scenes import quick, scene

# An example's "path" is the arguments of its scene.
DOMAINS = [Domain(str(seed), [Example((step, seed), scene(step)[1]) for step in range(3)]) for seed in (0, 2)]


def settings(**changes):
    return Settings(tracking=TrackingSettings(mdnet=quick(target_px=32, strides=(4,), **changes)))


def training(domains=DOMAINS):
    small = settings().tracking.mdnet
    network = load_network(VARIANTS["rt-mdnet"].adjusted(small), small, "cpu")
    return OfflineTraining(network, domains, lambda place: scene(*place)[0], seed=0)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A folder with the weights after each cycle, and each cycle's loss."""
    folder, run, losses = tmp_path_factory.mktemp("weights"), training(), []
    for _ in range(4):
        losses.append(mean(visit.loss for visit in run.cycle()))
        run.save(folder / f"{run.cycles}.safetensors")
    return folder, losses


def test_it_learns_down_to_the_trunk_and_a_tracker_uses_the_result(trained):
    folder, losses = trained
    assert losses == sorted(losses, reverse=True)
    first, last = load_file(str(folder / "1.safetensors")), load_file(str(folder / "4.safetensors"))
    assert not torch.equal(first["trunk.backbone.layers.0.weight"], last["trunk.backbone.layers.0.weight"])

    boxes = []
    for pretrained in (str(folder / "4.safetensors"), None):
        tracker = make_tracker("roial-mdnet", settings(pretrained=pretrained))
        tracker.start(*scene(0, seed=7))
        boxes.append(tracker.update(scene(2, seed=7)[0]))
    assert boxes[0] != boxes[1]
    assert boxes[0].overlap(scene(2)[1]) > 0.5


def test_resuming_gives_the_weights_of_an_unbroken_run(trained, tmp_path):
    run = training()
    run.resume(trained[0] / "3.safetensors")
    list(run.cycle())
    run.save(tmp_path / "resumed.safetensors")
    resumed, unbroken = load_file(str(tmp_path / "resumed.safetensors")), load_file(str(trained[0] / "4.safetensors"))
    assert all(torch.equal(resumed[key], unbroken[key]) for key in unbroken)


def test_the_wrong_file_is_refused(trained, tmp_path):
    weights = trained[0] / "1.safetensors"
    with pytest.raises(ClickbaitError, match="was trained with videos 2"):
        training(DOMAINS[:1]).resume(weights)
    with pytest.raises(ClickbaitError, match="features RoIAlign, not crops"):
        checkpoint.read(weights, {"features": "crops"})
    (tmp_path / "cut").write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(ClickbaitError, match="damaged"):
        checkpoint.read(tmp_path / "cut", {})
    checkpoint.write(tmp_path / "newer", checkpoint.Header({}, {}, 1, version=2))
    with pytest.raises(ClickbaitError, match="version 2"):
        checkpoint.read(tmp_path / "newer", {})


def test_the_instance_loss_wants_the_own_head_to_win_among_a_hundred_rivals():
    logits, random = torch.zeros(4, 300), np.random.default_rng(0)
    assert instance_loss(logits, 7, random) == pytest.approx(math.log(101))
    logits[:, 7] = math.log(100)
    assert instance_loss(logits, 7, random) == pytest.approx(math.log(2))
