"""Equations 4 to 8 and 11, on cases worked out on paper."""

import pytest
from hypothesis import given, strategies

from clickbait.evaluation import metrics
from clickbait.evaluation.results import summarise
from clickbait.evaluation.simulation import Method, Run
from clickbait.evaluation.tabulation import overall_table, paper_table

#           A_0  A_1  A_2  A_3   A_4  A_5  A_6
ACCURACY = [0.5, 0.6, 0.7, 0.65, 0.6, 0.9, 0.8]
CLICKS = [1, 0, 1, 0, 1, 0]


def test_cumulative_benefit():
    assert metrics.ctb_by_round(ACCURACY) == pytest.approx([0.1, 0.2, 0.15, 0.1, 0.4, 0.3])
    # A click is credited with all that happens until the next: A_2, A_4 and A_6, each less A_0.
    assert metrics.ctb_by_interaction(ACCURACY, CLICKS) == pytest.approx({1: 0.2, 3: 0.1, 5: 0.3})


def test_incremental_benefit():
    # A_2 - A_0, A_4 - A_2 and A_6 - A_4.
    assert metrics.itb_by_interaction(ACCURACY, CLICKS) == pytest.approx({1: 0.2, 3: -0.1, 5: 0.2})
    assert metrics.mean_itb(ACCURACY, CLICKS) == pytest.approx(0.3 / 3)
    assert metrics.mean_itb(ACCURACY, CLICKS[:5]) == pytest.approx(0.4 / 3)
    assert metrics.mean_itb(ACCURACY, []) is None


def test_what_changed_before_the_first_click_is_not_credited_to_it():
    assert metrics.mean_itb([0.5, 0.6, 0.9], [0, 1]) == pytest.approx(0.3)


def test_the_best_accuracy_leaves_out_the_untrained_network():
    assert metrics.max_accuracy(ACCURACY) == 0.9
    assert metrics.max_accuracy([0.5, 0.4, 0.3]) == 0.4
    assert [metrics.first_round_reaching(ACCURACY, goal) for goal in (0.5, 0.65, 0.9)] == [0, 2, 5]


def test_always_saying_present_scores_a_half_on_any_test_set():
    assert metrics.balanced_accuracy([True] * 4, [True, True, True, False]) == 0.5
    assert metrics.balanced_accuracy([True, False, False, False], [True, True, False, False]) == 0.75


@given(strategies.lists(strategies.tuples(strategies.floats(0, 1), strategies.integers(0, 1)), max_size=30))
def test_the_increments_add_up_to_the_whole_gain(rounds):
    accuracy, clicks = [0.5, 0.5, *(value for value, _ in rounds)], [1, *(click for _, click in rounds)]
    assert sum(metrics.itb_by_interaction(accuracy, clicks).values()) == pytest.approx(accuracy[-1] - 0.5, abs=1e-9)


def run(accuracy, interactions):
    return Run("resnet18", "none", [0.5, *accuracy], interactions, 0, 0)


def test_strategies_are_compared_up_to_the_lowest_best_accuracy_of_the_mean_run():
    runs = {
        # The mean run is 0.5, 0.6, 0.8, 0.7.
        ("field", "semi-online"): {0: run([0.5, 0.6, 0.7, 0.8], [1] * 4), 1: run([0.5, 0.6, 0.9, 0.6], [1] * 4)},
        # The mean run is 0.7, 0.8, 0.9, 1.
        ("field", "flow-b2"): {0: run([0.7, 0.8, 0.9, 1], [1, 0, 0, 1]), 1: run([0.7, 0.8, 0.9, 1], [1, 0, 1, 0])},
        ("field", "offline"): {0: run([0.9] * 4, [4, 0, 0, 0]), 1: run([0.9] * 4, [4, 0, 0, 0])},
    }
    semi, flow, offline = results = summarise(runs, Method())
    assert [each.goal_accuracy for each in results] == pytest.approx([0.8] * 3)
    assert (semi.max_accuracy, semi.final_accuracy, semi.interactions, semi.mean_itb) == pytest.approx(
        (0.8, 0.7, 3, 0.1)
    )
    assert (flow.max_accuracy, flow.interactions, flow.mean_itb, flow.total_interactions) == pytest.approx(
        (1, 1, 0.3, 2)
    )
    assert (offline.interactions, offline.mean_itb) == pytest.approx((4, 0.1))
    assert semi.spread.max_accuracy == pytest.approx(0.1 * 2**0.5)
    assert paper_table(results).rows[1][:7] == [
        "flow-b2",
        "1.0 ± 0.0",
        "0.3000 ± 0.0000",
        "3.0x",
        "37",
        "0.0083",
        "8.0x",
    ]


def test_a_strategy_that_never_learns_needs_no_interaction_of_any():
    results = summarise({("a", "flow-b2"): {0: run([0.5], [1])}, ("a", "instant"): {0: run([1], [1])}}, Method())
    assert [(each.interactions, each.mean_itb, each.spread.mean_itb) for each in results] == [(0, None, None)] * 2


def test_over_scenarios_the_mean_benefit_is_all_gain_over_all_tags():
    runs = {("a", "flow-b2"): {0: run([0.9], [1])}, ("b", "flow-b2"): {0: run([0.5, 0.5, 0.7], [1, 1, 1])}}
    assert overall_table(summarise(runs, Method())).rows[0][3:5] == ["2.0", "0.1500"]
