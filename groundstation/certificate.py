"""The station's TLS certificate: the user's own, or made once and kept in the data folder."""

import datetime
import ipaddress
import ssl
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from clickbait.errors import ClickbaitError
from clickbait.files import write_atomically
from groundstation.folder import PRIVATE

# Aircraft pin the certificate, so renewing it would unpair them all.
_VALID_FOR = datetime.timedelta(days=20 * 365)


@dataclass(frozen=True)
class Certificate:
    path: Path
    key_path: Path | None
    sha256: str  # of its DER form


def load_certificate(folder: Path, hosts: list[str], own: str | None, own_key: str | None) -> Certificate:
    path = Path(own).expanduser() if own else folder / "certificate.pem"
    key_path = Path(own_key).expanduser() if own_key else None
    if not own and not path.exists():
        write_atomically(path, _generate(hosts), PRIVATE)

    def refuse_password() -> str:
        raise ClickbaitError(f"{key_path or path} is encrypted; the station needs a key without a password")

    for each in filter(None, (path, key_path)):
        if not each.is_file():
            raise ClickbaitError(f"there is no file {each}")
    try:
        leaf = x509.load_pem_x509_certificate(path.read_bytes())
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(path, key_path, refuse_password)
    except ssl.SSLError as error:
        raise ClickbaitError(f"{key_path or path} does not hold the certificate's private key in PEM form") from error
    except ValueError as error:
        raise ClickbaitError(f"{path} is not a certificate in PEM form") from error
    return Certificate(path, key_path, leaf.fingerprint(hashes.SHA256()).hex())


def _generate(hosts: list[str]) -> bytes:
    """A self-signed certificate and its key, in one file so that a crash cannot part them."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "ClickBAIT station")])
    names = [_subject(host) for host in dict.fromkeys([*hosts, "localhost", "127.0.0.1"])]
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        # An aircraft without a clock battery starts in the past.
        .not_valid_before(datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC))
        .not_valid_after(datetime.datetime.now(datetime.UTC) + _VALID_FOR)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem) + private


def _subject(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host.encode("idna").decode())
