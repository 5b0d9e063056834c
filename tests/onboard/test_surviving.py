"""The daemon as a process, against a scripted station: restarts, a full disk and a link that misbehaves."""

import signal

import pytest

from clickbait import protocol
from clickbait.protocol import Preview, Status
from tests.onboard.harness import Relay
from tests.processes import TOKEN, free_port


def known(station):
    return [(each.name, each.clicks) for each in station.status().targets]


def test_after_kill_9_it_knows_its_targets_and_learns_no_tag_twice(fly, station):
    daemon = fly()
    regretted, unanswered = station.click(target="regretted"), station.click(target="ball")
    station.order(station.click(target="ball"))
    station.order(regretted)
    station.order(protocol.Undo("undo", regretted.id))
    station.order(protocol.SetSensitivity("sense", 0.6))
    station.stores = False
    first_answer = station.order(unanswered)
    daemon.kill()
    station.heard.clear()
    station.stores = True

    for _ in range(2):
        daemon = fly()
        station.send(unanswered)
        station.next(Preview, lambda each: each.result.present and station.answers(unanswered.id))
        assert station.answers(unanswered.id)[0] == first_answer
        assert known(station) == [("ball", 2)]
        assert station.status().sensitivity == 0.6
        daemon.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_keeps_what_tracking_taught(fly, station, number):
    daemon = fly(onboard="checkpoint_every_s = 1000")
    station.order(station.click())
    learned = station.next(Status, lambda status: status.targets[0].training_events > 1).targets[0].training_events
    assert daemon.interrupt(number).summary["training_events"] >= learned
    fly(source=f"udp://127.0.0.1:{free_port()}")
    assert station.status().targets[0].training_events == daemon.summary["training_events"]


def test_a_restart_with_the_same_target_file_keeps_what_was_learned_since(fly, station, tmp_path):
    daemon = fly()
    target_id = station.order(station.click(target="ball")).target_id
    (tmp_path / "ball.target").write_bytes(station.order(protocol.SaveTarget("save", target_id)).target_file)
    station.order(protocol.DeleteTarget("delete", target_id))
    daemon.kill()

    daemon = fly("--target", tmp_path / "ball.target")
    assert known(station) == [("ball", 1)]
    station.order(station.click())
    daemon.kill()

    fly("--target", tmp_path / "ball.target")
    assert known(station) == [("ball", 2)]


def test_a_full_disk_acknowledges_nothing_shows_and_recovers(fly, station):
    daemon = fly()
    click = station.click()
    with daemon.disk_full():
        station.send(click)
        station.next(Status, lambda status: any("disk is full" in problem for problem in status.problems))
        stranded = station.wait(lambda: station.all(protocol.Report), "a contact, though it cannot be journalled")[0]
        assert (stranded.number, type(stranded.event)) == (0, protocol.ContactSeen)
        station.send(click)
        station.status()
        assert not station.answers(click.id)

    assert station.wait(lambda: station.answers(click.id))[0].error is None
    station.next(Status, lambda status: not status.problems)
    contact_id = stranded.event.contact.id
    station.wait(
        lambda: any(
            each.number and isinstance(each.event, protocol.ContactSeen) and each.event.contact.id == contact_id
            for each in station.all(protocol.Report)
        )
    )
    daemon.kill()
    fly()
    assert known(station) == [("target", 1)]


def test_a_malformed_message_costs_the_connection_and_nothing_else(fly, station):
    daemon = fly()
    station.order(station.click())
    for nonsense in (b"\xc1junk", "text", protocol.Piece(99, b"", True)):
        connections = station.connections
        station.send(nonsense)
        station.wait(lambda: station.connections > connections)  # noqa: B023
    assert known(station) == [("target", 1)]
    assert daemon.output.count("malformed message") == 3


def test_a_link_that_falls_silent_is_dialled_again(fly, station):
    with Relay(station.port) as relay:
        # Nothing listens at the proxy, so obeying it would leave the daemon without a link.
        proxies = dict.fromkeys(["ws_proxy", "http_proxy", "https_proxy"], f"http://127.0.0.1:{free_port()}")
        daemon = fly(
            url=f"ws://127.0.0.1:{relay.port}",
            onboard="link_timeout_s = 2",
            env={**proxies, "no_proxy": None, "NO_PROXY": None},
        )
        relay.is_mute = True
        daemon.says("the station was silent for 2 s")
        relay.is_mute = False
        assert station.order(station.click()).error is None
    assert TOKEN not in daemon.output


def test_two_daemons_cannot_share_a_data_folder(fly, station):
    first = fly()
    assert "another daemon is using" in fly(linked=False).ends(1).output
    station.watching = [first]
    station.next(Preview)


def test_after_kill_9_it_has_its_history_and_can_go_back(fly, station):
    daemon = fly()
    target_id = station.order(station.click()).target_id
    second_id = station.order(station.click()).order_id
    back = station.order(protocol.Restore("back", target_id, 2))
    assert (back.error, back.withdrawn_tag_ids, back.reinstated_tag_ids) == (None, [second_id], [])
    assert "no longer open" in station.order(protocol.Answer("late", "gone", True)).error
    daemon.kill()
    station.heard.clear()
    fly()
    review = station.wait(lambda: [each.review for each in station.all(Status) if each.review], "the review")[0]
    assert [change.kind for change in review.history] == ["taught", "taught", "restored"]
    assert known(station) == [("target", 1)]
    forth = station.order(protocol.Restore("forth", target_id, 3))
    assert (forth.withdrawn_tag_ids, forth.reinstated_tag_ids) == ([], [second_id])
    station.next(Status, lambda status: status.targets[0].clicks == 2)
