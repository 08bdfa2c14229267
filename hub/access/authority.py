"""The hub's certificate authority, and its broker's certificate. Everything is PEM text."""

from datetime import UTC, datetime
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from ...device.ids import new_id

# A Pi may wake in 1970 and, with no time server, stay there. An expiry would cut a whole fleet off at once.
VALID_FROM = datetime(1970, 1, 1, tzinfo=UTC)
VALID_UNTIL = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)

Key = ec.EllipticCurvePrivateKey


def new_authority() -> tuple[str, str]:
    """Its certificate and its key."""
    key, name = ec.generate_private_key(ec.SECP256R1()), _name(f"Foveal hub {new_id()}")
    draft = _draft(name, key, is_authority=True).issuer_name(name)
    return _pem(draft.sign(key, hashes.SHA256()), key)


def issue(authority: tuple[str, str], addresses: list[str]) -> tuple[str, str]:
    """A server's certificate for these host names and IP addresses, and its key."""
    issuer = x509.load_pem_x509_certificate(authority[0].encode())
    issuer_key = serialization.load_pem_private_key(authority[1].encode(), None)
    assert isinstance(issuer_key, Key)
    key = ec.generate_private_key(ec.SECP256R1())
    draft = (
        _draft(_name("Foveal broker"), key, is_authority=False)
        .issuer_name(issuer.subject)
        .add_extension(x509.SubjectAlternativeName(map(_general_name, addresses)), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()), False)
    )
    return _pem(draft.sign(issuer_key, hashes.SHA256()), key)


def _draft(subject: x509.Name, key: Key, is_authority: bool) -> x509.CertificateBuilder:
    """With the extensions that Python's strict checking demands from 3.13 on."""
    usage = x509.KeyUsage(
        digital_signature=not is_authority,
        key_cert_sign=is_authority,
        crl_sign=is_authority,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(VALID_FROM)
        .not_valid_after(VALID_UNTIL)
        .add_extension(x509.BasicConstraints(is_authority, 0 if is_authority else None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


def _general_name(address: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(address))
    except ValueError:
        return x509.DNSName(address)


def _pem(certificate: x509.Certificate, key: Key) -> tuple[str, str]:
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem).decode(), secret.decode()
