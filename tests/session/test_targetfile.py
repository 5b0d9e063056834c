import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickbait import targetfile
from clickbait.errors import ClickbaitError
from clickbait.files import keeping_partial, partial_name, replacing

ARRAYS = {"weights": np.arange(6, dtype=np.float32).reshape(2, 3), "count": np.array(4)}
DATA = targetfile.encode(
    targetfile.TargetFile("instant", "mobilenetv3", [targetfile.StoredTarget("id", "Zoë", {"a": "not"}, 3, ARRAYS)])
)


def with_member(name, change):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(DATA)) as old, zipfile.ZipFile(buffer, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return buffer.getvalue()


def test_round_trip():
    (target,) = targetfile.decode(DATA).targets
    assert (target.id, target.name, target.tags, target.training_events) == ("id", "Zoë", {"a": "not"}, 3)
    np.testing.assert_equal(target.arrays, ARRAYS)


@given(st.integers(0, len(DATA) - 1), st.integers(1, 255), st.booleans())
def test_damage_is_refused_or_harmless(place, flip, truncate):
    damaged = DATA[:place] + (b"" if truncate else bytes([DATA[place] ^ flip]) + DATA[place + 1 :])
    try:
        file = targetfile.decode(damaged)
    except ClickbaitError:
        return
    assert targetfile.encode(file) == DATA


def test_a_newer_version_says_so():
    with pytest.raises(ClickbaitError, match="version 2"):
        targetfile.decode(with_member("manifest.json", lambda text: text.replace(b'"version":1', b'"version":2')))


def test_pickles_are_never_loaded():
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], object))
    with pytest.raises(ClickbaitError, match="damaged"):
        targetfile.decode(with_member("0/weights.npy", lambda _: pickled.getvalue()))


@pytest.mark.parametrize("writer", [replacing, keeping_partial])
def test_a_failed_write_leaves_the_old_file(tmp_path, writer):
    path = tmp_path / "hiker.target"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), writer(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    left = {file: file.read_text() for file in tmp_path.iterdir()}
    assert left == {path: "old", **({partial_name(path): "half"} if writer is keeping_partial else {})}
