"""The parts of EER-ASSL, on points whose classes are known."""

from dataclasses import dataclass

import numpy as np
import pytest

from clickbait.learning.assl.contract import Candidate, Detector
from clickbait.learning.assl.cycle import Cycle
from clickbait.learning.assl.eer import EerModel
from clickbait.learning.assl.sampling import into_bins, sample
from clickbait.learning.timeline import Timeline
from clickbait.settings.self_training import SelfTrainingSettings


def cluster(axis, count, seed=0):
    points = np.eye(16)[axis] + np.random.default_rng([axis, seed]).normal(0, 0.05, (count, 16))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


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
    """Believes the tracker, and loses accuracy for each wrong label that it is trained on."""

    cost: float
    score: float = 0.9

    def beliefs(self, candidates):
        yield
        return np.array([float(each.hint) for each in candidates])

    def labelled(self):
        yield
        return KNOWN, IS_TARGET

    def trained(self, labelled):
        yield
        return Gullible(self.cost, self.score - self.cost * sum(each.payload != label for each, label in labelled))

    def accuracy(self):
        yield
        return self.score


def verdicts(cost, **settings):
    vectors = np.vstack([cluster(0, 6), cluster(1, 6)])
    batch = [Candidate(None, None, vector, row < 6, hint=row < 6 or row == 9) for row, vector in enumerate(vectors)]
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
