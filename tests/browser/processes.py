"""The station that a browser visits, with its API beside it."""

import httpx

from tests.processes import PATIENCE_S, Process, wait_for

TOKEN = "browser-tests+/=token"  # a link has to escape these
_ENVIRONMENT = {"CLICKBAIT_TOKEN": TOKEN, "PYTHONUNBUFFERED": "1"}


class Station(Process):
    """`clickbait station`, or `clickbait demo`, which has one inside."""

    def __init__(self, folder, *words, port=0):
        super().__init__(*words, "--port", port, "--data", folder / "data", env=_ENVIRONMENT)
        try:
            self.port = int(self.says(r"http://127\.0\.0\.1:(\d+)")[1])
        except BaseException:
            self.kill()
            raise
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = httpx.Client(
            base_url=f"{self.url}/api", headers={"Authorization": f"Bearer {TOKEN}"}, timeout=PATIENCE_S
        )

    def get(self, route):
        return self.api.get(route).raise_for_status().json()

    def aircraft(self, folder, source, name):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "profile.toml").write_text(f"[onboard]\nname = '{name}'\n")
        link = f"ws://127.0.0.1:{self.port}"
        options = "--station", link, "--config", folder / "profile.toml", "--data", folder / "data"
        return Process("fly", source, *options, env=_ENVIRONMENT)

    def targets(self, vehicle_id):
        return (self.get(f"/vehicles/{vehicle_id}")["status"] or {"targets": []})["targets"]

    def forget_targets(self, vehicle_id):
        deleted = set()

        def none_left():
            # The status trails a click's answer, so a target may show only while the others go.
            shown = {target["id"] for target in self.targets(vehicle_id)}
            for target_id in shown - deleted:
                self.api.post(f"/vehicles/{vehicle_id}/orders", json={"type": "delete", "target_id": target_id})
            deleted.update(shown)
            return not shown

        wait_for(none_left, "the targets to be deleted")
