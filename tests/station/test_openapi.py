"""The API does what its OpenAPI description says, whatever schemathesis makes of it."""

import subprocess
import sys

from tests.station.harness import HEAT_PNG, target_file, write_mbtiles

CONFIG = """
[parameters]
"path.vehicle_id" = "v1"
"path.flight_id" = "f"
"path.contact_id" = "c1"
"path.frame_id" = "f-1"
"path.name" = "csv"
"path.saved_id" = "{saved_id}"

# No schema can say that a click lies inside its frame, or that bytes are a photo or a target file.
[[operations]]
include-name = ["POST /api/vehicles/{{vehicle_id}}/tags", "POST /api/photos", "POST /api/targets"]
checks.positive_data_acceptance.enabled = false
"""


def test_schemathesis_finds_nothing(start, tmp_path):
    station = start(tiles=write_mbtiles(tmp_path / "map.mbtiles", [(0, 0, 0, HEAT_PNG)]))
    aircraft = station.aircraft(flight_id="f")
    aircraft.status()
    aircraft.see(aircraft.preview(present=True))
    station.recorded(aircraft)
    saved = station.http.post("/api/targets?name=dog", content=target_file()).json()
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(saved_id=saved["id"]))
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{station.address.page_url}/api/openapi.json"]
    options = ["--header", f"Authorization: Bearer {station.token}", "--seed", "0", "--generation-database", "none"]
    short = ["--phases", "fuzzing", "--max-examples", "8", "--suppress-health-check", "all", "--request-timeout", "90"]
    done = subprocess.run([*command, *options, *short], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Tested: " in done.stdout) == (0, True), done.stdout + done.stderr


def test_a_wrong_method_is_told_all_the_right_ones(station):
    answer = station.http.put("/api/flights/f")
    assert (answer.status_code, answer.headers["Allow"]) == (405, "GET, DELETE")
