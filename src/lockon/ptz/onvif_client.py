"""The onveef client, held to one kind of authentication and to the address that we reached.

Left alone it sends a UsernameToken along with Digest, answers a Basic challenge with the password in clear,
and reads the clock only once and with credentials. Changing that takes protected methods, hence the version pin.
"""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import httpx
from onveef import OnvifClient, OnvifCredentials, OnvifEndpoint, envelopes, parsers
from onveef.exceptions import OnvifAuthError, OnvifFaultError, OnvifOperationNotSupportedError, OnvifTransportError

REFUSALS = (OnvifFaultError, OnvifOperationNotSupportedError)
DENIALS = (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN)
# The fault codes of ONVIF and of WS-Security that refuse a login.
_DENIED = re.compile("NotAuthorized|FailedAuthentication|FailedCheck|InvalidSecurity|MessageExpired")
BAD_REQUESTS = (httpx.codes.BAD_REQUEST, httpx.codes.INTERNAL_SERVER_ERROR)


class Client(OnvifClient):
    """Authenticates by HTTP Digest if `digest`, otherwise by UsernameToken. It repeats no request."""

    def __init__(self, http: httpx.Client, url: str, credentials: OnvifCredentials, *, digest: bool, timeout: float):
        super().__init__(
            endpoint=OnvifEndpoint(url),
            credentials=OnvifCredentials() if digest else credentials,
            http_client=http,
            timeout_s=timeout,
            retries=0,
        )
        self._digest = httpx.DigestAuth(credentials.username, credentials.password) if digest else None

    def log_in(self) -> None:
        """Read the camera's clock, then the paths of its services."""
        if self._digest is None:
            self._sync_clock_offset()
        services: dict[str, str] = {}
        with suppress(*REFUSALS):  # older cameras have only GetCapabilities
            services = self.get_services()
        reached = urlsplit(self.endpoint.device_xaddr)
        urls = {
            name: reached._replace(path=urlsplit(advertised).path).geturl()
            for name, advertised in (services or self.get_capabilities()).items()
        }
        self.set_endpoint(OnvifEndpoint(reached.geturl(), urls))

    def get_system_date_time(self) -> dict[str, Any]:
        """Without credentials, which would be dated by the wrong clock."""
        request = envelopes.device_get_system_date_time()
        return parsers.parse_system_datetime(
            self.call(service="device", operation="GetSystemDateAndTime", body_inner=request, require_auth=False)
        )

    def _post_soap(
        self, *, url: str, envelope: str, content_type: str, read_timeout_s: float | None = None
    ) -> tuple[int, str]:
        status, text, _ = self._raw_post(
            url=url, envelope=envelope, content_type=content_type, auth=self._digest, read_timeout_s=read_timeout_s
        )
        # Go by the fault's code; onveef goes by its wording, which differs from maker to maker.
        if status in DENIALS or (_DENIED.search(text) and parsers.has_soap_fault(text)):
            raise OnvifAuthError
        if status in BAD_REQUESTS:  # with a SOAP fault or without
            raise OnvifFaultError
        if not httpx.codes.is_success(status):  # onveef would take a 404 for a stop that worked
            raise OnvifTransportError
        return status, text
