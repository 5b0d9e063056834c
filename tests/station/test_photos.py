"""Teaching from photos as cameras, phones and editors save them."""

import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageOps

from clickbait import protocol
from clickbait.errors import ClickbaitError
from groundstation import limits
from groundstation.pictures import upright_photo
from tests.station.harness import decoded, encoded

pillow_heif.register_heif_opener()


def marked(mode="RGB"):
    """Light, with a dark top left corner."""
    photo = Image.new("L", (120, 80), 200)
    photo.paste(0, (0, 0, 30, 30))
    return photo.convert(mode)


def turned(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif[ExifTags.Base.Artist] = "someone"
    return exif


def corners(picture):
    grey = picture.convert("L")
    return [round(grey.getpixel((x, y)) / 100) for y in (5, grey.height - 5) for x in (5, grey.width - 5)]


def test_a_photo_is_tagged_upright_and_sent_to_the_aircraft(any_station):
    aircraft = any_station.aircraft()
    aircraft.preview()
    photo = any_station.http.post("/api/photos", content=encoded(marked(), exif=turned(6))).json()
    assert (photo["width"], photo["height"], photo["vehicle_id"]) == (80, 120, None)
    assert any_station.tag(photo["frame_id"], x=100, y=10).status_code == 422
    assert any_station.tag(photo["frame_id"], x=70, y=100).json()["flight_id"] == aircraft.flight_id
    aircraft.send(protocol.NeedPicture(aircraft.expect(protocol.Teach).id))
    picture = aircraft.expect(protocol.Teach).picture
    assert (picture.info.frame_id, picture.info.width, picture.info.height) == (photo["frame_id"], 80, 120)
    assert corners(decoded(picture.jpeg)) == [2, 0, 2, 2]
    assert b"someone" not in picture.jpeg


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_as_a_viewer_shows_it(format_name, orientation):
    shown = ImageOps.exif_transpose(decoded(encoded(marked(), exif=turned(orientation))))
    jpeg, *size = upright_photo(encoded(marked(), format_name, exif=turned(orientation).tobytes()))
    assert (tuple(size), corners(decoded(jpeg))) == (shown.size, corners(shown))


@pytest.mark.parametrize(
    ("photo", "format_name"),
    [
        (marked("L"), "JPEG"),
        (marked("CMYK"), "JPEG"),
        (marked("P"), "PNG"),
        (marked("RGBA"), "PNG"),
        (marked("I").point(lambda value: value * 256).convert("I;16"), "PNG"),
        (marked(), "BMP"),
    ],
)
def test_other_kinds_of_pixel_look_the_same(photo, format_name):
    assert corners(decoded(upright_photo(encoded(photo, format_name))[0])) == [0, 2, 2, 2]


def test_a_cut_out_is_put_on_white_and_a_large_photo_is_scaled(monkeypatch):
    monkeypatch.setattr(limits, "PHOTO_SIDE_PX", 60)
    jpeg, *size = upright_photo(encoded(Image.new("RGBA", (120, 80)), "PNG", exif=turned(8)))
    assert (size, decoded(jpeg).getpixel((5, 5))) == ([40, 60], (255, 255, 255))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a JPEG"),
        (encoded(marked())[:-60], "damaged"),
        (b"\0\0\0\x18ftypheic" + bytes(40), "damaged"),
        (encoded(Image.new("1", (9000, 9000)), "PNG"), "80 megapixels"),
    ],
    ids=["empty", "cut short", "heic", "huge"],
)
def test_what_is_not_a_usable_photo_is_refused_by_name(data, cause):
    with pytest.raises(ClickbaitError, match=cause):
        upright_photo(data)


def test_photos_are_listed_until_deleted_and_a_waiting_click_protects_one(any_station):
    http, aircraft = any_station.http, any_station.aircraft()
    flown = aircraft.preview().frame_id
    any_station.tag(flown).raise_for_status()
    aircraft.handle(protocol.Teach)
    first, second, third = (http.post("/api/photos", content=encoded(marked())).json()["frame_id"] for _ in range(3))
    newest = any_station.get("/photos", limit=2)
    rest = any_station.get("/photos", cursor=newest["next"])
    assert {each["frame_id"] for each in newest["photos"] + rest["photos"]} == {first, second, third}

    for photo in (first, second):
        any_station.tag(photo, x=5, y=5).raise_for_status()
    refusal = http.delete(f"/api/photos/{first}")
    assert (refusal.status_code, "yet to learn" in refusal.text) == (409, True)
    aircraft.handle(protocol.Teach)
    assert http.delete(f"/api/photos/{first}").status_code == 204
    assert http.delete(f"/api/photos/{second}", params={"force": True}).status_code == 204

    assert [each["frame_id"] for each in any_station.get("/photos")["photos"]] == [third]
    assert http.get(f"/api/frames/{first}/image").status_code == 404
    assert any_station.tag(first, x=5, y=5).status_code == 404
    assert [http.delete(f"/api/photos/{each}").status_code for each in (first, flown)] == [404, 404]
    assert http.get(f"/api/frames/{flown}/image").status_code == 200
