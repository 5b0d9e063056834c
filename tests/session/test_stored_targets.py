"""Target files that release 0.1.0 wrote from the simulated flight. They are never written again."""

from pathlib import Path

import numpy as np
import pytest

from clickbait import targetfile
from clickbait.session import Session
from clickbait.settings import Settings
from tests.session.simulated_operator import SMALL, click, frame, hits

STORED = Path(__file__).parent / "stored"
PLAIN, WITH_HISTORY = "instant-v1.target", "instant-history-v1.target"


def opened(name):
    session = Session(Settings())
    session.load((STORED / name).read_bytes())
    return session


def finds_the_hiker(session, index=20):
    return hits(session.recognise(frame(index)).result, SMALL.box(index)) != []


@pytest.mark.parametrize("name", [PLAIN, WITH_HISTORY])
def test_saving_it_again_loses_nothing(name):
    (old,) = targetfile.decode((STORED / name).read_bytes()).targets
    (new,) = targetfile.decode(opened(name).export(history=True)).targets
    assert (new.id, new.name, new.tags, new.training_events) == (old.id, old.name, old.tags, old.training_events)
    # The packed records may gain fields; the tests below read those.
    for key in (key for key, array in old.arrays.items() if array.dtype != np.uint8):
        np.testing.assert_array_equal(new.arrays[key], old.arrays[key], key)


def test_it_finds_the_target_and_goes_on_learning():
    session = opened(PLAIN)
    assert [(each.name, each.clicks) for each in session.targets()] == [("Zoë", 1)]
    assert finds_the_hiker(session)
    click(session, 30)
    assert session.undoable() == ["click-0", "click-30"]
    assert finds_the_hiker(session, 40)


def test_its_history_and_the_click_that_was_set_aside_still_work():
    session = opened(WITH_HISTORY)
    review = session.review()
    assert [(each.kind, each.restorable) for each in review.history] == [
        ("taught", False),
        ("taught", False),
        ("set_aside", True),
    ]
    assert [(each.tag_id, each.jpeg[:2]) for each in review.set_aside] == [("wrong", b"\xff\xd8")]
    assert finds_the_hiker(session)
    session.insist("wrong")
    assert session.review().set_aside == []

    session = opened(WITH_HISTORY)
    session.restore(session.targets()[0].id, 3)
    assert session.undoable() == ["click-0", "click-6"]
    assert finds_the_hiker(session)
