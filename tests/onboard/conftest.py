import pytest

from tests.onboard.harness import launch, video  # noqa: F401
from tests.onboard.scripted import ScriptedStation


@pytest.fixture
def station():
    with ScriptedStation() as scripted:
        yield scripted


@pytest.fixture
def fly(launch, station, video, tmp_path):  # noqa: F811
    """Starts the daemon, always on the same data folder, and waits until it has greeted the station."""

    def start(*words, source=None, url=None, linked=True, onboard="", **options):
        profile = tmp_path / "profile.toml"
        profile.write_text(f"[onboard]\n{onboard}")
        connections = station.connections
        daemon = launch(
            *("fly", source or video(), "--station", url or station.url),
            *("--data", tmp_path / "aircraft", "--config", profile, *words),
            **options,
        )
        station.watching = [daemon]
        if linked:
            station.wait(lambda: station.connections > connections, "the daemon's Hello")
        return daemon

    return start
