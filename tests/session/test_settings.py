import re
from functools import reduce
from pathlib import Path

import pytest

from clickbait.errors import ClickbaitError
from clickbait.files import bundled
from clickbait.settings import Settings, load_settings, setting_names

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("profile", sorted(bundled("configs").glob("*.toml")), ids=lambda path: path.stem)
def test_bundled_profiles_load_by_name_and_by_path(profile):
    assert load_settings(profile.stem) == load_settings(str(profile)) != Settings()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_options_win_over_a_file_as_notepad_saves_it(tmp_path, encoding):
    path = tmp_path / "mine.toml"
    path.write_bytes("sensitivity = 1 # été\r\nseed = 3\r\n[instant]\r\nwidth_px = 960\r\n".encode(encoding))
    settings = load_settings(str(path), seed=5, learner=None)
    assert (settings.sensitivity, settings.seed, settings.learner, settings.instant.width_px) == (1, 5, "instant", 960)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sensitivty = 0.4", "unknown setting `sensitivty`; did you mean `sensitivity`"),
        ("[Camera]", "did you mean `camera`"),
        ("hfov_deg = 80", r"did you mean `hfov_deg` under \[camera\]"),
        ("[camera]\nseed = 1", "did you mean `seed` above the first table"),
        ("learner = gap", "put text in quotation marks"),
        ('weights = "C:\\models\\a.pt"', "single quotation marks"),
        ("[onboard]\nname = 'Zoë'", "save it as UTF-8"),
        ("a = " + "[" * 1500, "recursion|nested"),
        ("a." * 9999, "a line over the limit"),
        ("[instant]\nwidth_px = 5", "width_px must be from 160"),
        ("seed = 'one'", "`seed`"),
        ("sensitivity = 0,4", "line 1.*write a decimal point"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_setting_is_named(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text, "cp1252")
    with pytest.raises(ClickbaitError, match=f"bad.toml.*({cause})"):
        load_settings(str(tmp_path / "bad.toml"))


def reference_for(table):
    """The table's own section of settings.md, or the pages that its row there links to."""
    page = (DOCS / "settings.md").read_text("utf-8")
    if own := re.search(rf"^## `\[{table}\]`\n(.*?)(?=^## )" if table else r"\A(.*?)(?=^## )", page, re.M | re.S):
        return own[1]
    row = re.search(rf"^\| `\[{table}\]` .*", page, re.M)
    assert row, f"settings.md has nothing on [{table}]"
    return "".join((DOCS / name).read_text("utf-8") for name in re.findall(r"\((\S+\.md)", row[0]))


def test_the_reference_has_every_setting_and_its_true_default():
    missing, wrong = [], []
    for name in setting_names():
        table, _, key = name.rpartition(".")
        text, default = reference_for(table), reduce(getattr, name.split("."), Settings())
        if not re.search(rf"`(\w+\.)*{key}\b|^{key} =", text, re.M):
            missing.append(name)
        stated = re.findall(rf"^\| `{key}` \| `?(-?[\d.]+)`? \|", text, re.M)
        if stated and default is not None and default not in map(float, stated):
            wrong.append(name)
    assert (missing, wrong) == ([], [])
