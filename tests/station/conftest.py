import logging
from contextlib import ExitStack, closing

import pytest

from tests.station.harness import RunningStation, StationProcess
from tests.station.mongod import mongod  # noqa: F401


@pytest.fixture(params=["sqlite", "mongodb"])
def store_url(request):
    return request.getfixturevalue("mongod").new_url() if request.param == "mongodb" else None


@pytest.fixture
def start(tmp_path, monkeypatch, caplog):
    """Starts stations on the test's data folder. None of them may log an error."""
    monkeypatch.delenv("CLICKBAIT_TOKEN", raising=False)
    monkeypatch.setattr("groundstation.recorder._BATCH_EVERY_S", 0.05)
    started = []

    def start_station(store_url=None, **settings):
        started.append(RunningStation(tmp_path / "data", store_url, **{"reserve_mb": 0, **settings}))
        return started[-1]

    yield start_station
    for station in started:
        station.stop()
    records = [*caplog.get_records("call"), *caplog.records]
    assert [record.getMessage() for record in records if record.levelno >= logging.ERROR] == []


@pytest.fixture
def station(start):
    return start()


@pytest.fixture
def any_station(start, store_url):
    """Once with each store."""
    return start(store_url)


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Starts the real command on the test's data folder."""
    monkeypatch.delenv("CLICKBAIT_TOKEN", raising=False)
    with ExitStack() as stack:
        yield lambda *words: stack.enter_context(closing(StationProcess(tmp_path / "data", *words)))
