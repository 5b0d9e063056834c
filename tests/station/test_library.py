"""Saved targets, and their way from one aircraft to another."""

import random

from clickbait import protocol


def test_a_target_is_sent_to_an_aircraft_that_is_away(any_station):
    target_file = random.Random(0).randbytes(100_000)
    away = any_station.aircraft("v2")
    frame_id = away.preview().frame_id
    away.socket.close()
    teacher, browser = any_station.aircraft("v1"), any_station.browser()
    teacher.status()
    assert any_station.order("save", target_id="t1", send_to="v1").status_code == 422
    assert any_station.order("save", target_id="t1", send_to="v3").status_code == 404
    any_station.order("save", target_id="t1", send_to="v2")
    save = teacher.handle(protocol.SaveTarget, target_file=target_file)
    teacher.report(protocol.Handled(save.id, target_file=target_file))

    [saved] = any_station.get("/targets")
    assert (saved["name"], saved["size_bytes"], saved["learner"]) == ("hiker", 100_000, "instant")
    assert browser.expect("target")["target"] == saved
    assert any_station.get("/vehicles/v1/orders")[0]["saved_id"] == saved["id"]
    assert any_station.http.delete(f"/api/targets/{saved['id']}").status_code == 409

    any_station.tag(frame_id, "v2", target="hiker")
    back = any_station.aircraft("v2")
    assert back.handle(protocol.Order).target_file == target_file  # in pieces, yet before the tag
    assert isinstance(back.expect(protocol.Order), protocol.Teach)
    assert any_station.http.delete(f"/api/targets/{saved['id']}").status_code == 204
    assert browser.expect("target_deleted")["id"] == saved["id"]
    assert any_station.get("/targets") == []
    assert any_station.order("load", saved_id=saved["id"]).status_code == 404


def test_a_file_larger_than_a_mongodb_document_comes_back_whole(any_station):
    target_file = random.Random(0).randbytes(17 * 2**20)
    saved = any_station.http.post("/api/targets", params={"name": "dog"}, content=target_file).json()
    path = f"/api/targets/{saved['id']}"
    assert any_station.http.patch(path, json={"name": '../Zoë "; x=1'}).json()["name"] == '../Zoë "; x=1'
    answer = any_station.http.get(f"{path}/file")
    assert answer.content == target_file
    assert answer.headers["Content-Disposition"] == (
        "attachment; filename=\"_Zo_ __ x_1.target\"; filename*=UTF-8''_Zo%C3%AB%20_%3B%20x%3D1.target"
    )


def test_a_failed_save_and_a_bad_upload_add_nothing(station):
    aircraft = station.aircraft()
    aircraft.preview()
    station.order("save", target_id="gone")
    aircraft.handle(protocol.SaveTarget, error="there is no such target")
    assert "empty" in station.http.post("/api/targets?name=dog").json()["detail"]
    assert "one line" in station.http.post("/api/targets?name=a%0Ab", content=b"x").json()["detail"]
    assert station.get("/targets") == []
