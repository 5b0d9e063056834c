"""Finds a backbone's weights: the user's file, the cache, or a download that is checked against the card."""

import hashlib
import os
import shutil
from pathlib import Path
from typing import Optional

import platformdirs

from clickbait.errors import ClickbaitError
from clickbait.files import replacing
from clickbait.networks.cards import Card, all_cards

_HUB = "https://huggingface.co"
_CHUNK_BYTES = 2**20


def cache_folder() -> Path:
    return Path(os.environ.get("CLICKBAIT_CACHE") or platformdirs.user_cache_dir("clickbait")).expanduser()


def cached_path(card: Card) -> Path:
    """Where the card's own weights are kept. A file only arrives there whole and checked."""
    return cache_folder() / "weights" / f"{card.name}-{card.sha256[:8]}{Path(card.source).suffix}"


def weights_path(card: Card, file: Optional[str] = None) -> Path:
    """The user's `file`, or else the card's weights, which are downloaded only if the cache lacks them."""
    if file is not None:
        path = Path(file).expanduser()
        if not path.is_file():
            raise ClickbaitError(f"there is no weights file {file}")
        return path
    return cached_path(card) if cached_path(card).is_file() else download(card)


def is_authentic(card: Card, path: Path) -> bool:
    """Whether this is the very file that the card names."""
    return path.is_file() and path.stat().st_size == card.size_bytes and sha256_of(path) == card.sha256


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for chunk in iter(lambda: file.read(_CHUNK_BYTES), b""):
            digest.update(chunk)
    return digest.hexdigest()


def install(file: Path) -> Card:
    """Copy a file that was downloaded elsewhere into the cache. Its checksum says whose it is."""
    card = next((card for card in all_cards() if is_authentic(card, file)), None)
    if card is None:
        raise ClickbaitError(
            f"{file} has the checksum of no backbone, so it is incomplete or another model; "
            "weights of your own are named with --weights"
        )
    with replacing(cached_path(card)) as draft:
        shutil.copyfile(file, draft)
    return card


def download(card: Card) -> Path:
    from http.client import HTTPException

    with replacing(cached_path(card)) as draft:
        try:
            _copy_from_source(card, draft)
        except (OSError, HTTPException) as error:
            raise _missing(card, str(getattr(error, "reason", error))) from error
        if not is_authentic(card, draft):
            raise _missing(card, "what arrived has the wrong checksum")
    return cached_path(card)


def _copy_from_source(card: Card, draft: Path) -> None:
    # The hub's settings apply, but not its client, which retries for half a minute where there is no internet.
    from urllib.request import urlopen

    from huggingface_hub import constants as hub
    from tqdm import tqdm

    if hub.HF_HUB_OFFLINE:
        raise _missing(card, "HF_HUB_OFFLINE is set")
    url = card.source.replace(_HUB, hub.ENDPOINT, 1)
    with urlopen(url, timeout=hub.HF_HUB_DOWNLOAD_TIMEOUT) as response, draft.open("wb") as file:
        progress = tqdm(desc=card.name, total=card.size_bytes, unit="B", unit_scale=True, leave=False, disable=None)
        with progress:
            while file.tell() <= card.size_bytes and (chunk := response.read(_CHUNK_BYTES)):
                progress.update(file.write(chunk))


def _missing(card: Card, cause: str) -> ClickbaitError:
    return ClickbaitError(
        f"the {card.name} weights are not on this machine and could not be downloaded ({cause}); "
        f"get {card.source} elsewhere and run `clickbait models install FILE`, or name a file with --weights"
    )
