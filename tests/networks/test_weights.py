import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import msgspec
import pytest

from clickbait.errors import ClickbaitError
from clickbait.networks.cards import load_card
from clickbait.networks.weights import cache_folder, weights_path

CONTENT = b"weights" * 1000


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A card whose source is a file on a server of our own, and that file."""
    monkeypatch.setenv("CLICKBAIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    file = tmp_path / "model.safetensors"
    file.write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=str(tmp_path))) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        source = f"http://127.0.0.1:{server.server_port}/{file.name}"
        checksum = hashlib.sha256(CONTENT).hexdigest()
        yield msgspec.structs.replace(load_card("resnet18"), source=source, sha256=checksum, size_bytes=7000), file
        server.shutdown()


def test_weights_are_downloaded_once(served):
    card, file = served
    assert weights_path(card).read_bytes() == CONTENT
    file.unlink()
    assert weights_path(card).read_bytes() == CONTENT


@pytest.mark.parametrize(
    "content", [CONTENT[:-1], CONTENT.upper(), CONTENT * 1000, None], ids=["short", "other", "long", "gone"]
)
def test_a_bad_download_says_how_to_supply_the_file_and_keeps_nothing(served, content):
    card, file = served
    file.unlink() if content is None else file.write_bytes(content)
    with pytest.raises(ClickbaitError, match=r"(checksum|not found).*models install"):
        weights_path(card)
    assert not list((cache_folder() / "weights").iterdir())


def test_a_named_file_wins_and_is_never_replaced_by_the_download(served):
    card, file = served
    assert weights_path(card, str(file)) == file
    with pytest.raises(ClickbaitError, match="no weights file"):
        weights_path(card, str(file) + ".missing")


def test_an_unknown_backbone_lists_the_known():
    with pytest.raises(ClickbaitError, match="googlenet, mobilenetv3"):
        load_card("../pyproject")


def test_a_machine_without_internet_takes_a_file_by_hand(clickbait, tmp_path):
    carried = tmp_path / "from the café.bin"
    carried.write_bytes(weights_path(load_card("mobilenetv3")).read_bytes())
    offline = {"CLICKBAIT_CACHE": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    assert "here" not in clickbait("models", env=offline).split()
    assert "clickbait models install FILE" in clickbait("models", "fetch", env=offline, fails=True)

    assert "mobilenetv3 is ready" in clickbait("models", "install", carried, env=offline)

    assert ["mobilenetv3", "here"] in [line.split()[:2] for line in clickbait("models", env=offline).splitlines()]
    assert list((tmp_path / "cache").rglob("*.onnx"))
    assert "mobilenetv3 is ready" in clickbait("models", "fetch", env=offline)
    carried.write_bytes(carried.read_bytes()[:-1])
    assert "checksum of no backbone" in clickbait("models", "install", carried, env=offline, fails=True)
