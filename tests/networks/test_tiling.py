"""Large frames go through the trunk in tiles."""

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from clickbait.networks.cards import load_card
from clickbait.networks.runtime import Trunk
from clickbait.networks.tiling import WHOLE_PX, in_tiles
from clickbait.sources.sim import Flight

sides = st.integers(2, 130).map(lambda cells: 16 * cells)


@settings(max_examples=25)
@given(sides, sides)
@example(WHOLE_PX + 16, 32)
def test_tiles_are_small_and_of_one_size_and_every_cell_sees_32_px_around_it(height, width):
    shapes = set()

    def network(images):
        shapes.add(images.shape[1:3])
        padded = np.pad(images[:, ::4, ::4], [(0, 0), (8, 8), (8, 8), (0, 0)])
        reach = padded[:, :-16, :-16] ^ padded[:, 16:, 16:]
        return [reach, reach[:, ::4, ::4]]

    images = np.random.default_rng(0).integers(0, 256, (1, height, width, 1), np.uint8)
    tiled = in_tiles(network, images)
    (shape,) = shapes
    assert max(shape) <= WHOLE_PX
    for maps, whole in zip(tiled, network(images)):
        np.testing.assert_array_equal(maps, whole)


def test_the_real_trunk_gives_nearly_the_same_maps_in_tiles():
    trunk, images = Trunk(load_card("mobilenetv3"), None, "cpu"), Flight().frame(0).image[None]
    for tiled, whole in zip(trunk.frames(images), trunk.crops(images)):
        assert ((tiled - whole) ** 2).mean() < 0.01 * whole.var(axis=(0, 1, 2)).mean()
