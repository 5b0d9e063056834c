"""Where the station is, and how the aircraft knows that it is the right one."""

import hashlib
import hmac
import inspect
import ipaddress
import re
import ssl
from dataclasses import dataclass, field
from typing import Any, Dict, Optional
from urllib.parse import parse_qsl, urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidStatus

from clickbait import protocol
from clickbait.errors import ClickbaitError

_ENCRYPTED = {"ws": False, "http": False, "wss": True, "https": True}


class Unwelcome(ClickbaitError):
    """The station is there, but the pairing is wrong, so dialling again will not help by itself."""


@dataclass(frozen=True)
class StationAddress:
    host: str
    port: int
    encrypted: bool
    token: str = field(repr=False)
    fingerprint: Optional[str] = None  # SHA-256 of the certificate; without it the system's authorities decide

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'wss' if self.encrypted else 'ws'}://{host}:{self.port}"


def parse_address(link: str, token: Optional[str] = None, allow_unencrypted: bool = False) -> StationAddress:
    """Read a pairing link, whose own token wins over `token`. No message repeats the link, which is a secret."""
    try:
        parts = urlsplit(link.strip())
        encrypted = _ENCRYPTED[parts.scheme]
        host, port = parts.hostname or "", parts.port or (443 if encrypted else 80)
        if not host.encode("idna") or parts.username is not None:
            raise ValueError
    except (KeyError, ValueError):
        raise ClickbaitError("--station must be the pairing link that the station prints, or ws://HOST:PORT") from None
    # A token may hold a plus sign, which is no space here.
    fields = dict(parse_qsl(f"{parts.query}&{parts.fragment}".replace("+", "%2B"), keep_blank_values=True))
    fingerprint = fields["sha256"].replace(":", "").lower() if "sha256" in fields else None
    if fingerprint is not None and not (encrypted and re.fullmatch("[0-9a-f]{64}", fingerprint)):
        raise ClickbaitError("the pairing link is garbled: it needs wss:// and 64 hexadecimal digits after sha256=")
    if not (encrypted or allow_unencrypted or _is_loopback(host)):
        raise ClickbaitError(
            f"ws:// would send the token and the video to {host} unencrypted; use the station's wss:// pairing link, "
            "or set allow_unencrypted = true under [onboard]"
        )
    token = (fields.get("token") or token or "").strip()
    if not token:
        raise ClickbaitError("there is no token: set CLICKBAIT_TOKEN, or give the whole pairing link, in quotes")
    if not (token.isascii() and token.isprintable()):
        raise ClickbaitError("the token must be one line of ASCII characters")
    return StationAddress(host, port, encrypted, token, fingerprint)


async def dial(address: StationAddress, timeout_s: float) -> ClientConnection:
    # Naming the host and port again makes websockets refuse a redirect, which would take the token elsewhere.
    options: Dict[str, Any] = {"host": address.host, "port": address.port}
    if "proxy" in inspect.signature(connect.__init__).parameters:  # from version 15 it obeys the environment
        options["proxy"] = None
    if address.encrypted:
        options["ssl"] = _pinned(address.fingerprint) if address.fingerprint else ssl.create_default_context()
    try:
        return await connect(
            f"{address}{protocol.LINK_PATH}",
            additional_headers={"Authorization": f"Bearer {address.token}"},
            compression=None,
            max_size=protocol.MAX_MESSAGE_BYTES,
            open_timeout=timeout_s,
            close_timeout=1,
            ping_interval=None,
            **options,
        )
    except InvalidStatus as error:
        if error.response.status_code in (401, 403):
            raise Unwelcome(f"the station at {address} refused the token; use the one in its pairing link") from None
        raise
    except ssl.SSLCertVerificationError:  # a kind of ValueError
        doubt = "is not the one in the pairing link" if address.fingerprint else "is signed by no known authority"
        raise Unwelcome(
            f"the certificate at {address} {doubt}, so the token was not sent; copy the station's whole pairing link"
        ) from None
    except ValueError as error:
        raise ClickbaitError(f"what answers there is no station: {error}") from error


def _pinned(fingerprint: str) -> ssl.SSLContext:
    """Trust one certificate, whatever its name and dates: an aircraft has no DNS, and often no clock."""

    class Pinned(ssl.SSLObject):
        def do_handshake(self) -> None:
            super().do_handshake()
            presented = hashlib.sha256(self.getpeercert(binary_form=True) or b"").hexdigest()
            if not hmac.compare_digest(presented, fingerprint):
                raise ssl.SSLCertVerificationError("the fingerprint differs")

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.sslobject_class = Pinned
    return context


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
