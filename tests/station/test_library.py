"""Saved targets, and their way from one aircraft to another."""

from clickbait import protocol, targetfile
from groundstation import limits
from tests.station.harness import FULL_JPEG, target_file


def test_a_target_is_sent_to_an_aircraft_that_is_away(any_station):
    file = target_file(100_000)
    away = any_station.aircraft("v2")
    frame_id = away.preview().frame_id
    away.socket.close()
    teacher, browser = any_station.aircraft("v1"), any_station.browser()
    teacher.status()
    assert any_station.order("save", target_id="t1", send_to="v1").status_code == 422
    assert any_station.order("save", target_id="t1", send_to="v3").status_code == 404
    any_station.order("save", target_id="t1", send_to="v2")
    save = teacher.handle(protocol.SaveTarget, target_file=file)
    teacher.report(protocol.Handled(save.id, target_file=file))

    [saved] = any_station.get("/targets")
    assert (saved["name"], saved["size_bytes"], saved["learner"]) == ("hiker", len(file), "instant")
    assert browser.expect("target")["target"] == saved
    assert any_station.get("/vehicles/v1/orders")[0]["saved_id"] == saved["id"]
    assert any_station.http.delete(f"/api/targets/{saved['id']}").status_code == 409

    any_station.tag(frame_id, "v2", target="hiker")
    back = any_station.aircraft("v2")
    assert back.handle(protocol.Order).target_file == file  # in pieces, yet before the tag
    assert isinstance(back.expect(protocol.Order), protocol.Teach)
    assert any_station.http.delete(f"/api/targets/{saved['id']}").status_code == 204
    assert browser.expect("target_deleted")["id"] == saved["id"]
    assert any_station.get("/targets") == []
    assert any_station.order("load", saved_id=saved["id"]).status_code == 404


def test_a_file_larger_than_a_mongodb_document_comes_back_whole(any_station):
    large = target_file(17 * 2**20)
    saved = any_station.http.post("/api/targets", params={"name": "dog"}, content=large).json()
    assert (saved["learner"], saved["backbone"], saved["vehicle_id"]) == ("instant", "tiny", None)
    path = f"/api/targets/{saved['id']}"
    assert any_station.http.patch(path, json={"name": '../Zoë "; x=1'}).json()["name"] == '../Zoë "; x=1'
    answer = any_station.http.get(f"{path}/file")
    assert answer.content == large
    assert answer.headers["Content-Disposition"] == (
        "attachment; filename=\"_Zo_ __ x_1.target\"; filename*=UTF-8''_Zo%C3%AB%20_%3B%20x%3D1.target"
    )


def test_a_failed_save_and_a_bad_upload_add_nothing(station):
    aircraft = station.aircraft()
    aircraft.preview()
    station.order("save", target_id="gone")
    aircraft.handle(protocol.SaveTarget, error="there is no such target")
    sound = target_file(10_000)
    for data, cause in [
        (b"", "empty"),
        (FULL_JPEG, "not a target file"),
        (sound[:-100], "damaged"),
        (sound[:5000] + bytes(8) + sound[5008:], "damaged"),
        (targetfile.encode(targetfile.TargetFile("instant", "tiny", [])), "no targets"),
    ]:
        answer = station.http.post("/api/targets?name=dog", content=data)
        assert (answer.status_code, cause in answer.json()["detail"]) == (422, True), answer.text
    assert "one line" in station.http.post("/api/targets?name=a%0Ab", content=sound).json()["detail"]
    assert station.get("/targets") == []


def test_a_full_library_refuses_an_upload_but_not_what_an_aircraft_saves(station, monkeypatch):
    monkeypatch.setattr(limits, "SAVED_TARGETS", 1)
    uploads = [station.http.post("/api/targets?name=dog", content=target_file()) for _ in range(2)]
    assert [each.status_code for each in uploads] == [201, 429]
    aircraft = station.aircraft()
    aircraft.status()
    station.order("save", target_id="t1")
    aircraft.handle(protocol.SaveTarget, target_file=target_file())
    assert len(station.get("/targets")) == 2
