import pytest

from tests.onboard.harness import launch, video  # noqa: F401
from tests.station.mongod import mongod  # noqa: F401
from tests.system.rig import Rig


@pytest.fixture
def rig(request, launch, video, tmp_path):  # noqa: F811
    """A running station. Its store is SQLite, unless the test is parametrized by `each_store`."""
    uses_mongodb = getattr(request, "param", "sqlite") == "mongodb"
    rig = Rig(launch, tmp_path, request.getfixturevalue("mongod").new_url() if uses_mongodb else None, video)
    rig.start_station()
    with rig.http:
        yield rig
