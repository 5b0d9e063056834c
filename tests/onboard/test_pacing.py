"""The pacer against a modelled link, on a clock of the test's own, so the figures hold on any machine."""

import pytest

from clickbait.onboard.pacing import Pacer


def fly(seconds, bytes_per_s, delay_s, largest_bytes=200_000):
    """Each preview's time, size and age on arrival. Speed and delay are functions of time; the buffer has no end."""
    pacer, answers, previews, clear_s = Pacer(2 * delay_s(0)), [], [], 0.0
    for now_s in (tick / 200 for tick in range(200 * seconds)):
        while answers and answers[0] <= now_s:
            pacer.answered(answers.pop(0))
        if pacer.wait_s(now_s) == 0 and (not previews or now_s - previews[-1][0] >= 1 / 30):
            if pacer.empty:
                pacer.pinged(2 * delay_s(now_s), was_empty=True)
            size = min(largest_bytes, pacer.turn_bytes)
            pacer.sent(now_s, size, answered=True)
            clear_s = max(clear_s, now_s) + size / bytes_per_s(now_s)
            answers.append(clear_s + 2 * delay_s(now_s))
            previews.append((now_s, size, clear_s + delay_s(now_s) - now_s))
    return previews


def between(previews, start_s, stop_s):
    """Bytes per second, previews per second and the greatest age."""
    _, sizes, ages_s = zip(*(each for each in previews if start_s <= each[0] < stop_s))
    return sum(sizes) / (stop_s - start_s), len(sizes) / (stop_s - start_s), max(ages_s)


@pytest.mark.parametrize("bits_per_s", [250_000, 10**6, 10**7])
@pytest.mark.parametrize("delay_s", [0.005, 0.15, 0.3])
def test_the_link_is_used_and_never_queues(bits_per_s, delay_s):
    rate, per_s, age_s = between(fly(20, lambda _: bits_per_s / 8, lambda _: delay_s), 5, 20)
    assert rate > 0.7 * bits_per_s / 8
    assert per_s > 5
    assert age_s < delay_s + 0.3


def test_it_follows_a_link_that_slows_and_recovers():
    previews = fly(40, lambda now_s: 125_000 if 10 <= now_s < 30 else 2_500_000, lambda _: 0.02)
    assert between(previews, 20, 30)[2] < 0.4
    assert between(previews, 33, 40)[0] > 1_500_000


def test_a_longer_path_is_not_taken_for_a_slower_one():
    previews = fly(50, lambda _: 125_000, lambda now_s: 0.01 if now_s < 10 else 0.4)
    assert between(previews, 35, 50)[0] > 80_000
