import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from clickbait import targetfile
from clickbait.errors import ClickbaitError
from clickbait.files import keeping_partial, partial_name, replacing

ARRAYS = {"weights": np.arange(6, dtype=np.float32).reshape(2, 3), "count": np.array(4)}
DATA = targetfile.encode(
    targetfile.TargetFile("instant", "mobilenetv3", [targetfile.StoredTarget("id", "Zoë", {"a": "not"}, 3, ARRAYS)])
)


def with_member(name, change, method=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(DATA)) as old, zipfile.ZipFile(buffer, "w", method) as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return buffer.getvalue()


@given(
    st.text(st.characters(min_codepoint=33, exclude_categories=["C", "Z"]), min_size=1, max_size=64),
    st.dictionaries(st.text(max_size=8), st.sampled_from(["target", "not", "present", "absent"]), max_size=4),
    st.dictionaries(
        st.text("abc._1", min_size=1, max_size=8),
        arrays.arrays(st.sampled_from(["?", "u1", "i8", "f4", "U3"]), arrays.array_shapes(min_dims=0, min_side=0)),
        max_size=3,
    ),
)
def test_what_is_written_reads_back(name, tags, stored):
    data = targetfile.encode(targetfile.TargetFile("gap", "x", [targetfile.StoredTarget("id", name, tags, 3, stored)]))
    (target,) = targetfile.decode(data).targets
    assert (target.id, target.name, list(target.tags.items())) == ("id", name, list(tags.items()))
    np.testing.assert_equal(target.arrays, stored)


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


def test_a_file_zipped_again_opens_but_a_bomb_does_not():
    assert targetfile.encode(targetfile.decode(with_member("", None, zipfile.ZIP_DEFLATED))) == DATA
    with pytest.raises(ClickbaitError, match="unpacks to more than"):
        targetfile.decode(with_member("0/weights.npy", lambda _: bytes(5 * 2**20), zipfile.ZIP_DEFLATED))
    with pytest.raises(ClickbaitError, match="unpacks to more than"):
        targetfile.decode(DATA, max_unpacked_bytes=100)
    with pytest.raises(ClickbaitError, match="compressed in an unknown way"):
        targetfile.decode(with_member("", None, zipfile.ZIP_BZIP2))


@pytest.mark.parametrize("kind", ["<f4", "<U0", "|V0"])
def test_an_array_cannot_claim_more_than_it_holds(kind):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": kind, "fortran_order": False, "shape": (10**14,)})
    with pytest.raises(ClickbaitError, match="damaged"):
        targetfile.decode(with_member("0/weights.npy", lambda _: header.getvalue()))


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
