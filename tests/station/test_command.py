"""`clickbait station` as a pilot starts and stops it."""

import hashlib
import re
import signal
import ssl
import stat
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from cryptography.hazmat.primitives import serialization
from websockets.sync.client import connect

from clickbait import protocol
from clickbait.errors import ClickbaitError
from clickbait.settings.station import StationSettings
from groundstation.address import reachable_at
from groundstation.certificate import load_certificate
from groundstation.recordings import Recordings
from groundstation.server import needs_tls
from tests.processes import PATIENCE_S
from tests.station.harness import Aircraft, RunningStation, StationProcess


def test_it_prints_links_that_work_and_ctrl_c_stops_it_cleanly(launch, start, tmp_path):
    station = launch()
    assert f"http://127.0.0.1:{station.port}/#token={station.token}\n" in station.banner
    assert stat.S_IMODE((tmp_path / "data" / "token").stat().st_mode) == 0o600
    aircraft, browser = station.aircraft(), station.browser()
    aircraft.preview()
    browser.expect("frame")
    station.process.send_signal(signal.SIGINT)
    log = station.process.communicate(timeout=PATIENCE_S)[0]
    assert station.process.returncode == 0
    assert re.sub(r"[\d:]+ ", "", log) == "'Kestrel' connected\n'Kestrel' disconnected\n"

    again = start()
    assert again.token == station.token
    assert again.get(f"/flights/{aircraft.flight_id}")["frames"] == 1


def test_a_token_from_the_environment_is_neither_printed_nor_kept(start, monkeypatch, tmp_path):
    monkeypatch.setenv("CLICKBAIT_TOKEN", "s3cret +/=\n")
    station = start()
    assert station.get("/vehicles") == []
    assert station.browser().snapshot["complete"]
    assert "s3cret" not in "".join([*station.address.banner(), repr(station.address), station.address.link_url])
    assert station.address.login_link.endswith("/#token=s3cret%20%2B%2F%3D")
    assert not (tmp_path / "data" / "token").exists()


def test_a_port_or_a_folder_in_use_is_one_line(station, clickbait, tmp_path):
    line = clickbait("station", "--port", station.port, "--data", tmp_path / "other", fails=True)
    assert f"port {station.port} is already in use" in line
    assert not (tmp_path / "other").exists()
    assert "another station is using" in clickbait("station", "--port", 0, "--data", tmp_path / "data", fails=True)
    assert station.get("/vehicles") == []


def test_tls_is_the_default_beyond_loopback():
    default = StationSettings()
    assert [needs_tls(default, each) for each in ("127.0.0.1", "::1", "0.0.0.0", "::", "192.0.2.1")] == [0, 0, 1, 1, 1]
    assert not needs_tls(StationSettings(tls=False), "0.0.0.0")
    assert needs_tls(StationSettings(certificate="own.pem"), "127.0.0.1")
    assert reachable_at("0.0.0.0", "0.0.0.0")
    assert not {"0.0.0.0", "127.0.0.1"} & set(reachable_at("0.0.0.0", "0.0.0.0"))


def test_the_pairing_link_pins_the_kept_certificate(start, tmp_path):
    first = start(tls=True)
    first.stop()
    station = start(tls=True)
    link = urlsplit(re.search(r"--station '(.*)'", "\n".join(station.address.banner()))[1])
    pairing = {name: value for name, [value] in parse_qs(link.fragment).items()}
    assert (link.scheme, pairing) == ("wss", {"sha256": first.address.sha256, "token": station.token})

    certificate = tmp_path / "data" / "certificate.pem"
    assert stat.S_IMODE(certificate.stat().st_mode) == 0o600
    trusting = ssl.create_default_context(cafile=certificate)
    url = f"wss://{link.netloc}{protocol.LINK_PATH}"
    with connect(url, ssl=trusting, additional_headers=station.headers, proxy=None) as socket:
        assert hashlib.sha256(socket.socket.getpeercert(binary_form=True)).hexdigest() == pairing["sha256"]
        Aircraft(socket, "v1", "f1").preview()
    url = f"{station.address.page_url}/api/vehicles"
    assert len(httpx.get(url, headers=station.headers, verify=trusting, trust_env=False).json()) == 1
    with pytest.raises(httpx.TransportError):
        station.get("/vehicles")  # in the clear


def test_a_browser_that_never_hangs_up_does_not_keep_the_station_running(start, tmp_path):
    station = start(tls=True)
    trusting = ssl.create_default_context(cafile=tmp_path / "data" / "certificate.pem")
    with httpx.Client(headers=station.headers, verify=trusting, trust_env=False) as idle:
        assert idle.get(f"{station.address.page_url}/api/vehicles").json() == []
        station.stop()


def test_a_data_folder_may_have_spaces_accents_and_signs_in_its_name(tmp_path, monkeypatch):
    monkeypatch.delenv("CLICKBAIT_TOKEN", raising=False)
    monkeypatch.setenv("LC_ALL", "C")
    folder = tmp_path / "Forêt noire #2 ?50%20 l'été 山"
    assert load_certificate(folder, [], None, None).sha256
    with closing(StationProcess(folder)) as station:
        assert f"{folder}\n" in station.banner
        aircraft = station.aircraft()
        station.tag(aircraft.preview().frame_id).raise_for_status()
        with Recordings(folder) as recordings:
            assert [flight.id for flight in recordings.flights()] == [aircraft.flight_id]
    assert list(tmp_path.iterdir()) == [folder]


def test_users_bring_their_own_certificate(start, tmp_path):
    own, other = (load_certificate(tmp_path / name, ["station.example.org"], None, None) for name in ("own", "other"))
    public, key, locked = (tmp_path / name for name in ("public.pem", "key.pem", "locked.pem"))
    head, marker, tail = own.path.read_bytes().partition(b"-----BEGIN PRIVATE KEY")
    public.write_bytes(head)
    key.write_bytes(marker + tail)
    password = serialization.BestAvailableEncryption(b"password")
    private = serialization.load_pem_private_key(marker + tail, None)
    locked.write_bytes(private.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, password))
    for certificate, private_key, cause in [
        (public, other.path, "does not hold the certificate's private key"),
        (public, None, "does not hold the certificate's private key"),
        (public, locked, "is encrypted"),
        (key, key, "not a certificate"),
        (tmp_path / "missing.pem", None, "no file"),
    ]:
        with pytest.raises(ClickbaitError, match=cause):
            RunningStation(
                tmp_path / "data", certificate=str(certificate), private_key=private_key and str(private_key)
            )
    assert start(certificate=str(public), private_key=str(key)).address.sha256 == own.sha256
