"""A video file on a web server, read like a local one."""

import shutil
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib import request
from urllib.parse import quote, unquote, urlsplit

from lockon.errors import SourceError
from lockon.media.addresses import safe_name
from lockon.media.video_reader import VideoReader

_TIMEOUT = 20.0  # seconds; unlike a stream, a file loses nothing by waiting
_URL_MARKS = "%/:=&?~+!$,;'@()*[]"


class HttpReader(VideoReader):
    """Downloads first: most MP4 files have their index last, and not every server can send a file's parts."""

    def __init__(self, url: str, fps: float) -> None:
        self._folder = TemporaryDirectory(prefix="lockon-")
        copy = Path(self._folder.name, "download")
        try:
            _download(url, copy)
            super().__init__(copy, fps, safe_name(url))
        except SourceError as error:
            self._folder.cleanup()
            raise SourceError(str(error).removeprefix(f"cannot decode {safe_name(url)}: ")) from None

    def close(self) -> None:
        super().close()
        self._folder.cleanup()


def _download(url: str, copy: Path) -> None:
    try:
        parts = urlsplit(url)
        server = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        logins = request.HTTPPasswordMgrWithDefaultRealm()
        logins.add_password(None, server, unquote(parts.username or ""), unquote(parts.password or ""))
        opener = request.build_opener(request.HTTPBasicAuthHandler(logins), request.HTTPDigestAuthHandler(logins))
        place = quote(parts._replace(scheme="", netloc="", fragment="").geturl(), _URL_MARKS)
        with opener.open(server + place, timeout=_TIMEOUT) as answer, copy.open("wb") as file:
            shutil.copyfileobj(answer, file)
        return
    except (OSError, HTTPException, ValueError) as error:
        reason = getattr(error, "strerror", None) or type(error).__name__  # the full text could hold the URL
    raise SourceError(f"the download failed ({reason})")
