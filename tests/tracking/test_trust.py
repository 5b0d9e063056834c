"""Which of the guided tracker's sightings may teach."""

import pytest

from clickbait.tracking.guided.trust import Trust


@pytest.mark.parametrize(
    ("matches", "trusted"),
    [
        ([0.9, 0.7, 0.5, 0.3], True),  # a change of view
        ([0.9, *[None] * 40, 0.4], True),  # back from behind a tree
        ([0.9, 0.3, 0.4, 0.7], False),  # the lock slid off
        ([0.9, 0.3, 0.95, 0.6], True),
        ([0.9, *[None] * 100, 0.7, 0.7, None, 0.7], False),  # a false alarm, long after
        ([0.9, *[None] * 100, 0.95, 0.6], True),
    ],
)
def test_only_a_close_match_ends_a_doubt(matches, trusted):
    trust = Trust()
    for match in matches:
        trust.saw(match)
    assert bool(trust) == trusted
