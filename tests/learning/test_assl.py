"""The parts of EER-ASSL, on points whose classes are known."""

from dataclasses import dataclass

import numpy as np
import pytest

from clickbait.learning.assl.contract import Candidate, Detector, finish
from clickbait.learning.assl.cycle import Cycle
from clickbait.learning.assl.eer import EerModel
from clickbait.learning.assl.questions import chances_of_target, most_telling
from clickbait.learning.assl.sampling import into_bins, sample
from clickbait.learning.timeline import Timeline
from clickbait.settings.self_training import SelfTrainingSettings


def cluster(axis, count, seed=0):
    points = np.eye(16)[axis] + np.random.default_rng([axis, seed]).normal(0, 0.05, (count, 16))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def between(one, other, share):
    mixed = share * one + (1 - share**2) ** 0.5 * other
    return mixed / np.linalg.norm(mixed, axis=1, keepdims=True)


KNOWN, IS_TARGET = np.vstack([cluster(0, 3, 1), cluster(1, 3, 1)]), np.arange(6) < 3


def test_the_stages_keep_their_shares_and_drop_the_surest_and_the_repeats():
    vectors = np.vstack([cluster(0, 90), *(cluster(axis, 1) for axis in range(1, 11))])
    beliefs = np.r_[np.full(20, 0.99), np.full(80, 0.7)]
    rows = sample(vectors, beliefs, np.r_[np.full(90, 0.7), np.full(10, 0.9)], SelfTrainingSettings())
    assert len(rows) == round(100 * 0.8 * 0.6 * 0.8)
    assert rows.min() >= 20
    assert set(range(90, 100)) <= set(rows)
    assert np.concatenate(into_bins(rows, 6)).tolist() == rows.tolist()


def test_adding_samples_gives_what_training_afresh_would():
    pool = np.vstack([cluster(2, 4), cluster(3, 4)])
    afresh = EerModel(np.vstack([KNOWN, pool[[0, 5]]]), np.r_[IS_TARGET, True, False], pool)
    np.testing.assert_allclose(EerModel(KNOWN, IS_TARGET, pool).beliefs({0: True, 5: False}), afresh.beliefs({}))


def test_forward_selection_picks_from_the_crowd_in_doubt():
    pool = np.vstack([cluster(0, 8), cluster(1, 8), cluster(2, 1), cluster(3, 8)])
    assert EerModel(KNOWN, IS_TARGET, pool).forward({}, range(len(pool)), 1)[0] >= 17


def test_rollback_finds_the_wrong_label():
    eer = EerModel(KNOWN, IS_TARGET, np.vstack([cluster(0, 4), cluster(1, 4)]))
    right = {row: row < 4 for row in range(8)}
    assert eer.removal({**right, 6: True}, 1) == [6]
    assert eer.relabelling({**right, 6: True}, 3) == [6]
    assert eer.relabelling(right, 3) == []


@dataclass(frozen=True)
class Gullible(Detector):
    """Believes the tracker, and loses accuracy for each wrong label that it is trained on. A payload is the truth."""

    cost: float
    score: float = 0.9

    def beliefs(self, candidates):
        yield
        return np.array([float(each.hint is not False) for each in candidates])

    def labelled(self):
        yield
        return KNOWN, IS_TARGET

    def trained(self, labelled):
        yield
        return Gullible(self.cost, self.score - self.cost * sum(each.payload != label for each, label in labelled))

    def accuracy(self):
        yield
        return self.score


def verdicts(cost, batch=None, **settings):
    """By default, the tracker has no word on the positives or on one negative, which the detector takes for one."""
    vectors = np.vstack([cluster(0, 6), cluster(1, 6)])
    vectors[9] = between(cluster(0, 1, 3), cluster(2, 1), 0.54)
    batch = batch or [
        Candidate(None, None, vector, row < 6, None if row < 6 or row == 9 else False, row)
        for row, vector in enumerate(vectors)
    ]
    chosen = SelfTrainingSettings(uncertainty=1, diversity=1, confidence=1, **settings)
    return [verdict for verdict in Cycle(Gullible(cost), batch, chosen).run() if verdict]


@pytest.mark.parametrize(
    ("cost", "settings", "second"),
    [
        (0.03, {}, "repaired"),
        (0.3, {}, "rolled_back"),
        (0.03, {"rollback_rounds": 0}, "rolled_back"),
        (0.03, {"method": "incremental-assl"}, "rolled_back"),
        (0.3, {"method": "ssl"}, "accepted"),
    ],
)
def test_the_three_cases(cost, settings, second):
    clean, spoilt = verdicts(cost, **settings)
    assert (clean.case, spoilt.case) == ("accepted", second)
    assert (spoilt.detector is None) == bool(spoilt.doubts) == (second == "rolled_back")
    if second == "repaired":
        assert spoilt.detector.score == 0.9


def test_the_history_is_bounded_and_its_states_reach_far_back():
    timeline = Timeline(max_states=4)
    for _ in range(1000):
        timeline.note("target", "accepted", 6, None, ({}, {}))
    kept = [change.number for change in timeline.changes if change.restorable]
    assert (len(timeline.changes), len(kept), kept[0], kept[-1]) == (40, 4, 1, 1000)


def test_a_wrong_label_has_no_say_in_its_own_second_opinion():
    eer = EerModel(KNOWN, IS_TARGET, np.vstack([cluster(2, 5), cluster(3, 5)]))
    hearsay = {row: row < 5 or row == 7 for row in range(10)}
    assert (eer.second_opinions(hearsay) > 0.5).tolist() == [row < 5 for row in range(10)]


def frames_of(firsts, seconds, swapped=()):
    """Two places in each frame. The first is the target, and the tracker says so except in the swapped frames."""
    return [
        Candidate(None, None, vector, is_target, is_target != (frame in swapped), frame)
        for frame, pair in enumerate(zip(firsts, seconds))
        for vector, is_target in zip(pair, (True, False))
    ]


@pytest.mark.parametrize(("method", "frames"), [("eer-assl", {0, 2, 3, 5, 6, 8, 9}), ("ssl", set(range(10)))])
def test_frames_whose_labels_the_rest_disbelieve_never_reach_a_bin(method, frames):
    done = verdicts(0, frames_of(cluster(0, 10), cluster(2, 10), swapped=(1, 4, 7)), method=method)
    assert {each.frame for verdict in done for each, _ in verdict.labelled} == frames


def test_a_new_look_that_the_tracker_keeps_to_is_not_taken_for_noise():
    done = verdicts(0, frames_of(cluster(2, 16), cluster(1, 16)))
    assert sum(label and each.payload for verdict in done for each, label in verdict.labelled) == 16


def test_a_batch_whose_every_label_is_disbelieved_teaches_nothing():
    assert verdicts(0, frames_of(cluster(0, 2), cluster(1, 2), swapped=(0, 1))) == []


def test_a_frame_holds_the_target_once_at_most_and_perhaps_not_at_all():
    batch = [Candidate(None, None, None, None, frame=row // 2) for row in range(20)]
    twins = chances_of_target(np.tile([0.99, 0.9], 10), batch)
    assert twins[:2].sum() == pytest.approx(1, abs=0.01)
    assert twins[1] < 0.1
    weak = [0.1, 0.001]
    among_sightings, among_clutter = (np.r_[weak, np.tile([best, 0.001], 9)] for best in (0.9, 0.001))
    assert chances_of_target(among_sightings, batch)[0] > 0.9
    assert chances_of_target(among_clutter, batch)[0] < 0.5


@dataclass(frozen=True)
class Regressor(Gullible):
    """A detector that is itself an EER model."""

    answers: tuple = ()
    question_trials: int = 0

    def beliefs(self, candidates):
        known = yield from self.labelled()
        return EerModel(*known, np.stack([each.vector for each in candidates])).beliefs({})

    def labelled(self):
        yield
        vectors, labels = zip(*zip(KNOWN, IS_TARGET), *((each.vector, label) for each, label in self.answers))
        return np.stack(vectors), np.array(labels)

    def false_alarms(self, clutter):
        return finish(self.beliefs([Candidate(None, None, each, None) for each in clutter])).sum() if clutter else 0

    def trained(self, labelled):
        yield
        return Regressor(0, answers=(*self.answers, *labelled))


@pytest.mark.parametrize("trials", [0, 4])
def test_the_question_asked_mends_a_confident_mistake_rather_than_a_lone_doubt(trials):
    twins, oddity = between(cluster(0, 8, 2), cluster(2, 8), 0.8), between(cluster(0, 1, 3), cluster(3, 1), 0.6)
    vectors = np.vstack([np.stack([cluster(0, 8), twins], axis=1).reshape(16, -1), cluster(0, 1, 4), oddity])
    batch = [Candidate(None, None, vector, row % 2 == 0, frame=row // 2) for row, vector in enumerate(vectors)]
    detector = Regressor(0, question_trials=trials)
    beliefs = finish(detector.beliefs(batch))
    assert np.abs(beliefs - 0.5).argmin() == 17
    assert beliefs[1:16:2].min() > 0.5
    (question,) = finish(most_telling(detector, batch, doubt=0.35))
    assert question.frame < 8
    assert finish(most_telling(detector, batch[:16:2], doubt=0.35)) == []


def test_a_yes_that_would_raise_false_alarms_among_the_clutter_is_not_sought():
    def asked(clutter):
        views = np.vstack(
            [between(cluster(0, 3, 2), cluster(2, 3), 0.6), between(cluster(0, 2, 3), cluster(3, 2), 0.6)]
        )
        batch = [Candidate(None, None, vector, True, frame=row, clutter=clutter) for row, vector in enumerate(views)]
        return finish(most_telling(Regressor(0, question_trials=5), batch, doubt=0.5))[0].frame

    assert asked(clutter=[]) < 3 <= asked(clutter=list(between(cluster(0, 3, 4), cluster(2, 3, 4), 0.3)))
