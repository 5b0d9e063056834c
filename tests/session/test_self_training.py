"""Questions, self-training and the model's history, as the session keeps them."""

import numpy as np
import pytest

from clickbait import targetfile
from clickbait.errors import ClickbaitError
from clickbait.records import Tag
from clickbait.session import Session
from clickbait.settings import load_settings
from clickbait.sources.sim import Flight
from tests.learning.test_learners import QUICK
from tests.session.simulated_operator import SMALL, click, fly, frame, hits

TINY = Flight(width=320, height=180, fps=5)


def studying(learner="instant", **table):
    table = {"mode": "learn", "batch_size": 8, "bin_size": 2, "frames_per_step": 1, "frames_per_question": 0, **table}
    return Session(load_settings(learner=learner, tracker="none", self_training=table, **QUICK.get(learner, {})))


def kinds(session):
    return [change.kind for change in session.review().history]


def heat(session):
    return session.recognise(frame(40)).heat


@pytest.fixture
def asking():
    session = studying(mode="ask", questions=2, doubt=0.5)
    click(session, 0)
    before = heat(session)
    fly(session, range(1, 50))
    assert np.array_equal(heat(session), before)
    return session


def test_questions_are_few_and_an_answer_is_a_tag_that_can_be_undone(asking):
    questions, before = asking.review().questions, heat(asking)
    assert 1 <= len(questions) <= 2
    asking.answer("answer", questions[0].id, True)
    assert asking.review().questions == questions[1:]
    assert asking.undoable() == ["click-0", "answer"]
    assert not np.array_equal(heat(asking), before)
    with pytest.raises(ClickbaitError, match="no longer open"):
        asking.answer("again", questions[0].id, False)
    asking.undo("answer")
    np.testing.assert_allclose(heat(asking), before, atol=1e-4)


def test_a_skipped_question_teaches_nothing_and_questions_go_with_their_target(asking):
    target_id = asking.answer("skip", asking.review().questions[0].id, None)
    assert asking.undoable() == ["click-0"]
    asking.delete(target_id)
    fly(asking, range(50, 53))
    assert asking.review().questions == []


def test_two_targets_learn_from_the_stream_in_turn_and_a_run_repeats_exactly():
    files = []
    for _ in range(2):
        session = studying()
        hiker = click(session, 0, TINY, target="hiker")
        rock = session.apply(Tag("rock", "0", x=40, y=40, w=20, h=20, target="rock"), frame(0, TINY))
        fly(session, range(1, 50), TINY)
        files.append(session.export(history=True))
    studied = {change.target_id for change in session.review().history if change.kind != "taught"}
    assert studied == {hiker, rock}
    assert "accepted" in kinds(session)
    assert hits(session.recognise(frame(50, TINY)).result, TINY.box(50))
    assert files[0] == files[1]


@pytest.mark.parametrize("method", ["ssl", "eer-assl"])
def test_gap_is_fine_tuned_on_a_bin_only_when_the_bin_is_accepted(method):
    session = studying("gap", method=method, batch_size=8, bin_size=8)
    for index in range(3):
        target_id = click(session, index)
    before, pupil = heat(session), session.learner.pupil
    for index in range(3, 11):
        view = session.learner.look(frame(index).image)
        assert len(pupil.places(view, target_id)) == 1
        session.trainer.offer(target_id, [pupil.candidate(view, target_id, SMALL.box(index))])
    while session.trainer.work():
        pass
    (fate,) = kinds(session)[3:]
    assert fate == "accepted" or method != "ssl"
    assert np.array_equal(heat(session), before) == (fate == "rolled_back")


@pytest.mark.parametrize("learner", ["instant", "gap"])
def test_an_earlier_model_is_restored_after_a_restart_and_that_can_be_taken_back(learner):
    session = studying(learner, mode="off")
    target_id, early = click(session, 0), heat(session)
    click(session, 20)
    late, data = heat(session), session.export(history=True)
    session = studying(learner, mode="off")
    session.load(data)
    session.restore(target_id, 2)
    np.testing.assert_allclose(heat(session), early, atol=1e-4)
    assert (kinds(session), session.tag_ids()) == (["taught", "taught", "restored"], ["click-0"])
    session.restore(target_id, 3)
    np.testing.assert_allclose(heat(session), late, atol=1e-4)
    assert session.tag_ids() == ["click-0", "click-20"]
    assert session.undoable() == {"instant": session.tag_ids(), "gap": []}[learner]
    with pytest.raises(ClickbaitError, match="no longer kept"):
        session.restore(target_id, 1)


def test_a_file_to_share_has_no_history_and_a_damaged_history_is_refused():
    session = studying(mode="off")
    click(session, 0)
    assert "timeline" not in targetfile.decode(session.export()).targets[0].arrays
    file = targetfile.decode(session.export(history=True))
    file.targets[0].arrays["timeline"] = np.zeros(3)
    with pytest.raises(ClickbaitError, match="history cannot be read"):
        session.load(targetfile.encode(file))
    assert kinds(session) == ["taught"]
