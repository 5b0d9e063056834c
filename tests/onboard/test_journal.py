import json
import lzma
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickbait.errors import ClickbaitError
from clickbait.onboard.daemon import Plan, equip
from clickbait.onboard.journal import FILE_NAME, VERSION, Change, Journal, Lane, Lesson, is_in_use
from clickbait.onboard.pictures import to_frame
from clickbait.protocol import ContactSeen, FrameInfo, Handled, Picture
from clickbait.records import Box, Contact, Tag
from clickbait.settings import Settings
from clickbait.sources.sim import Flight

FIXTURES = Path(__file__).parent / "fixtures"


def picture(frame_id):
    return Picture(FrameInfo(frame_id, "flight", 0, 0.0, 8, 8), frame_id.encode())


def lesson(tag_id):
    return Lesson(Tag(tag_id, "frame", "present"), picture("frame"))


def reports(journal, lane):
    found = [journal.next_report(lane, 0)]
    while found[-1]:
        found.append(journal.next_report(lane, found[-1].number))
    return found[:-1]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["seen", "better", "deliver", "restart"]))))
def test_whatever_is_superseded_the_station_ends_with_each_newest_revision_and_its_picture(steps):
    newest, at_station, pictures_at_station, numbers = {}, {}, set(), []

    def deliver(chosen):
        for report in chosen:
            contact = report.event.contact
            at_station[contact.id] = max(contact, at_station.get(contact.id, contact), key=lambda each: each.revision)
            pictures_at_station.add(report.event.picture and report.event.picture.info.frame_id)
            numbers.append(report.number)
            journal.delete_reports([report.number])

    with tempfile.TemporaryDirectory() as folder:
        journal = Journal(Path(folder), "shelf")
        for revision, (name, step) in enumerate(steps):
            if step == "deliver":
                deliver(reports(journal, Lane.CONTACTS)[:1])
            elif step == "restart":
                journal.close()
                journal = Journal(Path(folder), "shelf")
            else:
                is_better = step == "better" or name not in newest
                frame_id = f"frame-{revision}" if is_better else newest[name].frame_id
                newest[name] = Contact(name, revision, "t", "t", 0.0, 0.0, 1, None, frame_id, Box(1, 1, 1, 1), 0.9)
                journal.write_contacts([ContactSeen(newest[name], picture(frame_id) if is_better else None)])
            assert journal.unsent() <= 2 * len(newest)
        deliver(reports(journal, Lane.CONTACTS))
        assert at_station == newest == {each.id: each for each in journal.contacts(since=0)}
        journal.close()
    assert {contact.frame_id for contact in newest.values()} <= pictures_at_station
    assert numbers == sorted(set(numbers))


@given(st.lists(st.sampled_from(["tag", "checkpoint", "undo", "refusal", "deliver", "restart"])))
def test_whatever_the_orders_the_checkpoint_and_the_later_lessons_are_the_model_and_each_is_answered(steps):
    model, order_ids, answered = [], [], []

    def deliver(chosen):
        answered.extend(report.event.order_id for report in chosen)
        journal.delete_reports(report.number for report in chosen)

    with tempfile.TemporaryDirectory() as folder:
        journal = Journal(Path(folder), "shelf")
        for number, step in enumerate(steps):
            if step == "deliver":
                deliver(reports(journal, Lane.ANSWERS)[:1])
            elif step == "restart":
                journal.close()
                journal = Journal(Path(folder), "shelf")
            elif step == "checkpoint":
                journal.write_facts(json.dumps(model).encode())
            else:
                order_id = str(number)
                model = {"tag": [*model, order_id], "undo": model[:-1]}.get(step, model)
                changes = {"tag": Change(lesson(order_id)), "undo": Change(checkpoint=json.dumps(model).encode())}
                journal.write_answer(Handled(order_id), changes.get(step, Change()))
                order_ids.append(order_id)
            later = [each.tag.id for each in journal.lessons_since_checkpoint()]
            assert json.loads(journal.checkpoint() or "[]") + later == model
        deliver(reports(journal, Lane.ANSWERS))
        assert (answered, journal.handled_order_ids()) == (order_ids, set(order_ids))
        journal.close()


def test_only_the_lessons_after_a_shelfs_own_checkpoint_are_replayed(tmp_path):
    with closing(Journal(tmp_path, "instant")) as journal:
        journal.write_answer(Handled("old"), Change(lesson("old")))
        journal.write_facts(b"instant's targets")
        journal.write_answer(Handled("new"), Change(lesson("new")))
    with closing(Journal(tmp_path, "gap")) as journal:
        assert (journal.checkpoint(), list(journal.lessons_since_checkpoint())) == (None, [])
        journal.write_answer(Handled("undo"), Change(checkpoint=b"gap's targets"))
    with closing(Journal(tmp_path, "instant")) as journal:
        assert journal.checkpoint() == b"instant's targets"
        assert list(journal.lessons_since_checkpoint()) == [lesson("new")]
        assert journal.handled_order_ids() == {"old", "new", "undo"}


def test_a_large_checkpoint_comes_back_whole_and_a_smaller_one_replaces_it(tmp_path):
    with closing(Journal(tmp_path, "shelf")) as journal:
        for target_file in (bytes(range(251)) * 40_000, b"small"):
            journal.write_facts(target_file)
            assert journal.checkpoint() == target_file


def test_an_answer_is_repeated_only_once_the_first_has_gone(tmp_path):
    answer = Handled("tag", target_id="target", picture=picture("frame"))
    with closing(Journal(tmp_path, "shelf")) as journal:
        journal.write_answer(answer, Change())
        journal.repeat_answer("tag")
        [first] = reports(journal, Lane.ANSWERS)
        journal.delete_reports([first.number])
        journal.repeat_answer("tag")
        [second] = reports(journal, Lane.ANSWERS)
    assert (first.event, second.event) == (answer, Handled("tag", target_id="target"))
    assert second.number > first.number


def test_a_change_that_does_not_fit_leaves_nothing_behind(tmp_path):
    with closing(Journal(tmp_path, "shelf")) as journal:
        journal._db.execute("PRAGMA max_page_count = 30")  # SQLite then says what it says of a full disk
        with pytest.raises(ClickbaitError, match="disk is full"):
            journal.write_answer(Handled("big"), Change(lesson("big"), checkpoint=bytes(2**20)))
        journal.write_answer(Handled("small"), Change())
        assert (journal.handled_order_ids(), journal.unsent()) == ({"small"}, 1)
        assert list(journal.lessons_since_checkpoint()) == []


def test_a_newer_or_damaged_journal_is_refused_and_left_as_it_is(tmp_path):
    path = tmp_path / FILE_NAME
    with closing(sqlite3.connect(path)) as newer:
        newer.execute(f"PRAGMA user_version = {VERSION + 1}")
    for content, cause in ((path.read_bytes(), "upgrade"), (b"not a database" * 100, "is damaged")):
        path.write_bytes(content)
        with pytest.raises(ClickbaitError, match=cause):
            Journal(tmp_path, "shelf")
        assert path.read_bytes() == content
        assert not is_in_use(tmp_path)


def test_a_journal_of_version_1_opens_whole(tmp_path):
    """Release 0.1.0 flew the simulated flight, heard none of its reports answered, and was killed."""
    (tmp_path / FILE_NAME).write_bytes(lzma.decompress((FIXTURES / "journal-1.sqlite.xz").read_bytes()))
    with equip(Settings(), Plan("sim", tmp_path)) as equipment:
        journal, session = equipment.journal, equipment.session
        [taught] = journal.lessons_since_checkpoint()
        [contact] = journal.contacts(since=0)
        answers = {each.event.order_id: each.event for each in reports(journal, Lane.ANSWERS)}
        [seen] = reports(journal, Lane.CONTACTS)
        assert journal.vehicle_id == "7045284664f2"
        assert journal.handled_order_ids() == set(answers) == {"first", "sensitivity", "refused", "rename", "second"}
    [target] = session.targets()
    assert (target.name, session.undoable(), session.sensitivity) == ("Red jacket", ["first", "second"], 0.6)
    assert [change.kind for change in session.review().history] == ["taught", "taught"]
    assert [order_id for order_id, answer in answers.items() if answer.error] == ["refused"]
    assert answers["second"].picture == taught.picture
    assert (seen.event.contact, contact.target_id, contact.location.kind) == (contact, target.id, "located")
    frame = to_frame(seen.event.picture)
    best = session.recognise(frame).result.detections[0]
    assert Flight(width=320, height=180, fps=2).box(frame.index).contains(best.x, best.y)
