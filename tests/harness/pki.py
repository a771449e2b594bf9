"""Certificate authorities, and folders of certificates that rotate as Kubernetes' do."""

import datetime
import ipaddress
import tempfile
from pathlib import Path

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from harness.ports import HOST

FILES = ("tls.crt", "tls.key", "ca.crt")


class Authority:
    def __init__(self) -> None:
        self.ca = trustme.CA()
        self.pem = self.ca.cert_pem.bytes()
        key = serialization.load_pem_private_key(self.ca.private_key_pem.bytes(), None)
        assert isinstance(key, ec.EllipticCurvePrivateKey)
        self._key = key

    def issue(self, name: str = "test", uri: str = "", expired: bool = False) -> dict[str, bytes]:
        """The contents of FILES, for a client or for a server on loopback.

        trustme cannot put a URI in a certificate, nor write the PKCS #8 key that Java needs.
        """
        key = ec.generate_private_key(ec.SECP256R1())
        names: list[x509.GeneralName] = [x509.IPAddress(ipaddress.ip_address(HOST))]
        if uri:
            names.append(x509.UniformResourceIdentifier(uri))
        now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
        certificate = (
            x509.CertificateBuilder()
            .subject_name(x509.Name.from_rfc4514_string(f"CN={name}"))
            .issuer_name(x509.load_pem_x509_certificate(self.pem).subject)
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - 2 * day)
            .not_valid_after(now - day if expired else now + day)
            .add_extension(x509.SubjectAlternativeName(names), critical=False)
            .add_extension(
                x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
                critical=False,
            )
            .sign(self._key, hashes.SHA256())
        )
        pem = serialization.Encoding.PEM
        form = serialization.PrivateFormat.PKCS8
        return {
            "tls.crt": certificate.public_bytes(pem),
            "tls.key": key.private_bytes(pem, form, serialization.NoEncryption()),
            "ca.crt": self.pem,
        }


class Mount:
    """A folder of FILES, each a link through `..data`."""

    def __init__(self, folder: Path, contents: dict[str, bytes]) -> None:
        self.folder = folder
        self.cert, self.key, self.ca = (folder / name for name in FILES)
        folder.mkdir()
        for name in FILES:
            (folder / name).symlink_to(f"..data/{name}")
        self.swap(contents)

    def swap(self, contents: dict[str, bytes]) -> None:
        """Replaces all the files at once."""
        data = Path(tempfile.mkdtemp(prefix="..", dir=self.folder))
        for name, content in contents.items():
            (data / name).write_bytes(content)
        (self.folder / "..next").symlink_to(data.name)
        (self.folder / "..next").replace(self.folder / "..data")
