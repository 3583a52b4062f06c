"""Which HTTPS certificates are believed. Nearly every camera signs its own, so one can be named by its fingerprint."""

import hashlib
import ssl


class Untrusted(Exception):
    """The certificate is not the one that was named."""


def tls_context(fingerprint: str | None) -> ssl.SSLContext:
    """With no fingerprint, the system's authorities decide."""
    context = ssl.create_default_context()
    if fingerprint is not None:
        wanted = fingerprint.replace(":", "").lower()

        class PinnedSocket(ssl.SSLSocket):
            def do_handshake(self, block: bool = False) -> None:
                super().do_handshake(block)
                if _fingerprint(self.getpeercert(binary_form=True) or b"") != wanted:
                    self.close()
                    raise Untrusted

        context.check_hostname, context.verify_mode, context.sslsocket_class = False, ssl.CERT_NONE, PinnedSocket
    return context


def is_distrust(error: BaseException | None) -> bool:
    while error and not isinstance(error, Untrusted | ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def shown_fingerprint(host: str, port: int, timeout: float) -> str:
    return _fingerprint(ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate((host, port), timeout=timeout)))


def _fingerprint(certificate: bytes) -> str:
    return hashlib.sha256(certificate).hexdigest()
