import pytest

from clickbait.errors import ClickbaitError
from clickbait.files import bundled
from clickbait.settings import Settings, load_settings


@pytest.mark.parametrize("profile", sorted(bundled("configs").glob("*.toml")), ids=lambda path: path.stem)
def test_bundled_profiles_load_by_name_and_by_path(profile):
    assert load_settings(profile.stem) == load_settings(str(profile)) != Settings()


def test_options_win_over_a_file_as_notepad_saves_it(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes(b"\xef\xbb\xbfsensitivity = 1\r\nseed = 3\r\n[instant]\r\nwidth_px = 960\r\n")
    settings = load_settings(str(path), seed=5, learner=None)
    assert (settings.sensitivity, settings.seed, settings.learner, settings.instant.width_px) == (1, 5, "instant", 960)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sensitivty = 0.4", "unknown setting `sensitivty`"),
        ("[instant]\nwidth_px = 5", "width_px must be from 160"),
        ("seed = 'one'", "`seed`"),
        ("sensitivity = 0,4", "line 1"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(ClickbaitError, match=f"bad.toml: .*{cause}"):
        load_settings(str(tmp_path / "bad.toml"))
