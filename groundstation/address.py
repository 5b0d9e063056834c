"""How to reach a running station, as links and as the lines that it prints."""

import ipaddress
import socket
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

import psutil

from groundstation.app import PAGE_NOT_BUILT, page_is_built
from groundstation.folder import TOKEN_VARIABLE


@dataclass(frozen=True)
class Address:
    """How to reach a running station."""

    hosts: list[str]  # the likeliest first
    port: int
    token: str = field(repr=False)
    token_is_own: bool  # one from the environment is never printed
    sha256: str | None  # of the certificate; None without TLS
    folder: Path
    exposed: bool

    @property
    def page_url(self) -> str:
        return self._url("http", self.hosts[0])

    @property
    def login_link(self) -> str:
        return f"{self.page_url}/#{self._token_part}"

    @property
    def link_url(self) -> str:
        """For `fly --station`. It pins the certificate, and leaves the token to the caller."""
        return self._link(self.hosts[0], with_token=False)

    def banner(self) -> list[str]:
        lines = []
        for host in self.hosts:
            page = self._url("http", host)
            lines.append(
                f"Operator's page: {page}/#{self._token_part}" if self.token_is_own else f"Operator's page: {page}"
            )
            lines.append(f"Aircraft:        clickbait fly SOURCE --station '{self._link(host, self.token_is_own)}'")
        if not self.token_is_own:
            lines.append(f"Both need the token in {TOKEN_VARIABLE}.")
        if self.sha256:
            lines.append(f"If a browser warns of the certificate, check that its SHA-256 is {self.sha256}.")
        elif self.exposed:
            lines.append("TLS is off: anyone on this network can read the video and the token.")
        lines.append(f"Data folder:     {self.folder}")
        return lines if page_is_built() else [*lines, PAGE_NOT_BUILT]

    @property
    def _token_part(self) -> str:
        return f"token={quote(self.token, safe='')}"

    def _url(self, scheme: str, host: str) -> str:
        return f"{scheme}{'s' if self.sha256 else ''}://{f'[{host}]' if ':' in host else host}:{self.port}"

    def _link(self, host: str, with_token: bool) -> str:
        parts = filter(None, (self.sha256 and f"sha256={self.sha256}", self._token_part if with_token else None))
        return f"{self._url('ws', host)}#{'&'.join(parts)}".rstrip("#")


def reachable_at(host: str, bound: str) -> list[str]:
    """The names or addresses to put in links: for 0.0.0.0, those of this machine's networks."""
    address = ipaddress.ip_address(bound)
    if not address.is_unspecified:
        return [host]
    family = socket.AF_INET if address.version == 4 else socket.AF_INET6
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    own = [
        ipaddress.ip_address(each.address)
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in up and each.family == family and "%" not in each.address
    ]
    return [str(each) for each in own if not each.is_loopback] or ["localhost"]
