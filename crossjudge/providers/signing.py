"""Keys as openssl and ssh-keygen write them, and in-toto statements in DSSE envelopes."""

import base64
import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from crossjudge.providers.files import read_bytes
from crossjudge.state.base import Json
from crossjudge.state.errors import UsageError, missing_extra
from crossjudge.text.encoding import decode

try:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
    from google.protobuf.json_format import MessageToDict
    from in_toto_attestation.v1.resource_descriptor import ResourceDescriptor
    from in_toto_attestation.v1.statement import Statement
    from securesystemslib.dsse import Envelope
    from securesystemslib.exceptions import UnverifiedSignatureError
    from securesystemslib.signer import CryptoSigner, Signature, SSlibKey
except ImportError:
    raise missing_extra("signing") from None

MAX_KEY_BYTES = 1_000_000
_SMALLEST_RSA = 2048
_CURVES = ("secp256r1", "secp384r1", "secp521r1")
_KINDS = "Use Ed25519, ECDSA (P-256, P-384 or P-521), or RSA of 2048 bits or more."
_PRIVATE = (
    serialization.load_pem_private_key,
    serialization.load_ssh_private_key,
    serialization.load_der_private_key,
)
_PUBLIC = (
    serialization.load_pem_public_key,
    serialization.load_ssh_public_key,
    serialization.load_der_public_key,
)

Passphrase = Callable[[], str | None]


def signer_from(path: Path, passphrase: Passphrase) -> CryptoSigner:
    forms = _forms(path)
    if (key := _private_key(forms, path, passphrase)) is None:
        if _first(_PUBLIC, forms):
            raise UsageError(f"{path} is a public key.", "Sign with the private one.")
        raise _not_a_key(path)
    return CryptoSigner(key, _checked(key.public_key(), path))


def public_key_from(path: Path) -> SSlibKey:
    """A private key that has no passphrase stands for its public half."""
    forms = _forms(path)
    if key := _first(_PUBLIC, forms):
        return _checked(key, path)
    with suppress(TypeError):
        if private := _first(_PRIVATE, forms, None):
            return _checked(private.public_key(), path)
        raise _not_a_key(path)
    raise UsageError(f"{path} is a private key with a passphrase.", "Give the public key.")


def signed(
    payload_type: str, names: Mapping[str, str], kind: str, predicate: Json, signer: CryptoSigner
) -> Json:
    """`names` are those of the subjects, by their SHA-256."""
    subjects = [ResourceDescriptor(name, digest={"sha256": d}).pb for d, name in names.items()]
    statement = Statement(subjects, kind, predicate)
    statement.validate()
    payload = json.dumps(MessageToDict(statement.pb), sort_keys=True, separators=(",", ":"))
    envelope = Envelope(payload.encode(), payload_type, {})
    envelope.sign(signer)
    return envelope.to_dict()


def signing_key(
    payload_type: str, payload: bytes, signatures: Sequence[bytes], keys: Sequence[SSlibKey]
) -> str | None:
    """The id of a key that signed this. An envelope's own key ids are unsigned hints."""
    message = Envelope(payload, payload_type, {}).pae()
    for key in keys:
        for signature in signatures:
            with suppress(UnverifiedSignatureError):
                key.verify_signature(Signature(key.keyid, signature.hex()), message)
                return key.keyid
    return None


def _forms(path: Path) -> list[bytes]:
    """The file as text, and as it is, for DER."""
    data = read_bytes(path, "key", MAX_KEY_BYTES)
    text = decode(data).normalized.strip()
    if len(re.findall(r"^(?:-+BEGIN .*KEY-|ssh-\w+ |ecdsa-sha2-)", text, re.M)) > 1:
        raise UsageError(f"{path} holds several keys.", "Give each key a file of its own.")
    return [text.encode() + b"\n", data]


def _private_key(forms: Sequence[bytes], path: Path, passphrase: Passphrase) -> Any:
    with suppress(TypeError):
        return _first(_PRIVATE, forms, None)
    if not (secret := passphrase()):
        cure = "Put it in CROSSJUDGE_KEY_PASSPHRASE, or run this in a terminal."
        raise UsageError(f"The key {path} has a passphrase.", cure)
    if key := _first(_PRIVATE, forms, secret.encode(errors="surrogateescape")):
        return key
    raise UsageError(f"The passphrase does not open the key {path}.", "Check it.")


def _first(loaders: Sequence[Callable[..., Any]], forms: Sequence[bytes], *password: Any) -> Any:
    """A loader raises TypeError for a key that needs a password."""
    for form in forms:
        for load in loaders:
            with suppress(ValueError, UnsupportedAlgorithm, NotImplementedError):
                return load(form, *password)
    return None


def _checked(key: Any, path: Path) -> SSlibKey:
    if not (
        isinstance(key, ed25519.Ed25519PublicKey)
        or (isinstance(key, ec.EllipticCurvePublicKey) and key.curve.name in _CURVES)
        or (isinstance(key, rsa.RSAPublicKey) and key.key_size >= _SMALLEST_RSA)
    ):
        raise UsageError(f"The key {path} is of a kind or size that is not accepted.", _KINDS)
    return SSlibKey.from_crypto(key, keyid=_fingerprint(key))


def _fingerprint(key: Any) -> str:
    """As `ssh-keygen -l` prints it."""
    line = key.public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    digest = sha256(base64.b64decode(line.split()[1])).digest()
    return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")


def _not_a_key(path: Path) -> UsageError:
    return UsageError(f"{path} is not a key in PEM, DER or OpenSSH form.", _KINDS)
