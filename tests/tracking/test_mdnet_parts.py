import math

import numpy as np
import pytest
import torch
import torchvision
from safetensors.torch import save_file

from clickbait.errors import ClickbaitError
from clickbait.settings import Settings
from clickbait.settings.tracking import TrackingSettings
from clickbait.tracking import make_tracker
from clickbait.tracking.mdnet.features import Crops, SharedMap
from clickbait.tracking.mdnet.generator import MaskGenerator, most_harmful_masks
from clickbait.tracking.mdnet.layers import classification_loss, descend, make_optimiser
from clickbait.tracking.mdnet.memory import Memory
from clickbait.tracking.mdnet.regression import BoxRegression
from clickbait.tracking.mdnet.roi_align import roi_align
from clickbait.tracking.mdnet.samplers import Sampler, overlaps
from clickbait.tracking.mdnet.trunks import Trunk, VggM
from tests.tracking.scenes import quick, scene

BOX = np.array([100.0, 80, 40, 20])
BOUNDS = np.array([100.0, 75, 200, 150])


@pytest.fixture
def random():
    return np.random.default_rng(0)


def tensor(values):
    return torch.tensor(np.asarray(values), dtype=torch.float32)


def test_samples_keep_their_limits(random):
    boxes = Sampler(shift=1, scale=1.5, overlap=(0.1, 0.4)).draw(random, BOX, 200, BOUNDS)
    assert len(boxes) == 200
    assert ((overlaps(boxes, BOX) >= 0.1) & (overlaps(boxes, BOX) <= 0.4)).all()
    assert abs(boxes[:, :2] - BOX[:2]).max() <= 30
    assert boxes[:, 2] / boxes[:, 3] == pytest.approx(2)
    assert Sampler(shift=0.01, scale=1, overlap=(0, 0.3)).draw(random, BOX, 10, BOUNDS).shape == (0, 4)


def test_roi_align_is_torchvisions_for_small_regions(random):
    cells = tensor(random.normal(size=(5, 20, 24)))
    regions = tensor(np.hstack([random.uniform(7, 12, (30, 2)), random.uniform(2, 10, (30, 2))]))
    corners = torch.cat([regions[:, :2] - regions[:, 2:] / 2, regions[:, :2] + regions[:, 2:] / 2], dim=1)
    expected = torchvision.ops.roi_align(cells[None], [corners], 7, sampling_ratio=1)
    assert torch.allclose(roi_align(cells, regions), expected, atol=1e-4)


def test_roi_align_spreads_its_cells_for_large_regions_and_sees_nothing_outside():
    stripes = (torch.arange(40.0) % 2).expand(1, 40, 40)
    # Bins of three cells blend a stripe with the one three away, where plain sampling would give 0 or 1.
    assert roi_align(stripes, tensor([[20, 20, 21, 21]]))[0, 0, 0, :2].tolist() == pytest.approx([1 / 3, 2 / 3])
    assert not roi_align(stripes, tensor([[60, 20, 7, 7]])).any()


class Sampled(Trunk):
    """Its cells are the pixels at their own centres."""

    strides, channels = (8,), 3

    def __init__(self, unpadded_px):
        super().__init__([0.0] * 3, [1.0] * 3, rgb=False)
        self.unpadded_px = unpadded_px

    def forward(self, pictures):
        first = self.unpadded_px // 2
        return [self.pixels(pictures)[:, :, first::8, first::8]]


@pytest.mark.parametrize("unpadded_px", [0, 74])
@pytest.mark.parametrize("enlarged", [1, 8])
def test_the_shared_map_puts_a_box_where_it_is_in_the_picture(unpadded_px, enlarged):
    y, x = (np.mgrid[: 150 * enlarged, : 200 * enlarged] + 0.5) / enlarged
    ramps = np.dstack([x, y, x]).astype(np.float32)
    view = SharedMap(Sampled(unpadded_px), ramps, BOX * enlarged, reach=1.5, target_px=107)
    features = view.features(np.array([[110.0, 70, 40, 20]]) * enlarged)[0]
    # Pooling takes the largest of three points: the middle one for the first cell, and the next for the second.
    first, middle, last = features[[0, 4, 8], :2].numpy()
    assert (middle - (last - first) / 4).tolist() == pytest.approx([110, 70], abs=0.1)


def test_vgg_m_has_the_published_shape_and_loads_from_a_named_file(tmp_path, random):
    trunk = VggM(dense=False, weights=None)
    with torch.no_grad():
        assert Crops(trunk, scene(0)[0], BOX).features(BOX[None]).shape == (1, 9, 512)
        assert VggM(dense=True, weights=None)(np.zeros((1, 75 + 8 * 4, 75, 3), np.uint8))[0].shape == (1, 512, 5, 1)
    named = {f"features.{4 * int(key[0])}{key[1:]}": value for key, value in trunk.convolutions.state_dict().items()}
    save_file(named, str(tmp_path / "vggm.safetensors"))
    assert torch.equal(VggM(True, tmp_path / "vggm.safetensors").convolutions[2].weight, named["features.8.weight"])

    def make(weights):
        return make_tracker(
            "rt-mdnet", Settings(tracking=TrackingSettings(mdnet=quick(backbone="vgg-m", weights=weights)))
        )

    tracker = make(str(tmp_path / "vggm.safetensors"))
    tracker.start(*scene(0))
    assert tracker.update(scene(2)[0]).overlap(scene(2)[1]) > 0.6
    with pytest.raises(ClickbaitError, match="not downloaded"):
        make(None)


def test_the_short_memory_is_the_newest_part_of_a_bounded_long_one(random):
    memory = Memory(frames=4, per_frame=2)
    for frame in range(7):
        memory.add(torch.full((1 + frame % 3, 1), float(frame)))
    assert sorted(memory.draw(random, 100).flatten().tolist()) == [3, 3, 4, 4, 5, 5, 6, 6]
    assert sorted(memory.draw(random, 100, span=2).flatten().tolist()) == [5, 5, 6, 6]


def test_the_cost_sensitive_loss_weighs_each_sample_by_its_error():
    positive, negative = tensor([math.log(9)]), tensor([math.log(3)])  # right with 0.9, and with 0.25
    assert classification_loss(positive, negative, False) == pytest.approx(-(math.log(0.9) + math.log(0.25)) / 2)
    assert classification_loss(positive, negative, True) == pytest.approx(
        -(0.1 * math.log(0.9) + 0.75 * math.log(0.25)) / 2
    )


def test_the_generator_learns_to_hide_the_cell_that_each_sample_depends_on(random):
    def classifier(features):
        return features.sum(dim=(1, 2))

    positives = torch.zeros(32, 9, 4)
    positives[:16, 1], positives[16:, 5] = 1, 1
    before = positives.clone()
    masks = most_harmful_masks(classifier, positives, random)
    assert masks.sum(dim=1).flatten().tolist() == [6] * 32
    assert not (positives * masks).any()

    generator = MaskGenerator(36, random)
    optimiser = make_optimiser((generator.parameters(), 0.05))
    for _ in range(60):
        descend(optimiser, generator.loss(classifier, positives, random, cost_sensitive=True))
    assert generator(positives).argmin(dim=1).flatten().tolist() == [1] * 16 + [5] * 16
    assert torch.equal(positives, before)


def test_regression_moves_boxes_onto_the_target(random):
    boxes = Sampler(0.1, 1.1, aspect=1.1).draw(random, BOX, 300, BOUNDS)
    features = tensor((boxes - BOX) @ random.normal(size=(4, 90)))
    corrected = BoxRegression(features[:250], boxes[:250], BOX).correct(features[250:], boxes[250:])
    assert overlaps(boxes[250:], BOX).mean() < 0.8
    assert overlaps(corrected, BOX).mean() > 0.97


def test_tuning_the_whole_network_changes_the_track_but_not_the_next_start():
    def tracker(steps):
        settings = quick(whole_network_steps=steps, regression_samples=16, bfloat16=False)
        return make_tracker("rt-mdnet", Settings(tracking=TrackingSettings(mdnet=settings)))

    def box(tracker):
        tracker.start(*scene(0))
        return tracker.update(scene(1)[0])

    tuned = tracker(2)
    assert box(tuned) == box(tuned) != box(tracker(0))
