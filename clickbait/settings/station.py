"""The `[station]` table of a profile."""

from typing import Optional, Tuple

from clickbait.settings.section import Section, require


class StationSettings(Section, frozen=True):
    preview_budget_mb: float = 4096.0  # past it the oldest preview images go; their results stay
    reserve_mb: float = 256.0  # previews are not recorded into the disk's last space, which is left for tags
    tiles: Optional[str] = None  # an MBTiles file, or a URL with {z}, {x} and {y}
    tiles_attribution: Optional[str] = None
    tls: Optional[bool] = None  # None is on beyond loopback, or with a certificate
    certificate: Optional[str] = None  # a PEM file, in place of the generated one
    private_key: Optional[str] = None  # a PEM file, unless the certificate's own holds the key
    host_names: Tuple[str, ...] = ()  # further names that a station without TLS answers to, such as a proxy's

    def __post_init__(self) -> None:
        require(0 <= self.preview_budget_mb < 1e12, "preview_budget_mb must be 0 or more")
        require(0 <= self.reserve_mb < 1e12, "reserve_mb must be 0 or more")
        require(bool(self.certificate or not self.private_key), "private_key needs its certificate")
        require(not (self.certificate and self.tls is False), "a certificate is of no use with TLS off")
