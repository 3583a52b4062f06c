"""The one file that sets up a live console. What is changed on the page is written back to it."""

import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomlkit
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, Strict, ValidationError, model_validator

from lockon.box import Box
from lockon.errors import LockonError, UsageError
from lockon.media.addresses import holds_password
from lockon.media.outputs import staged, writing
from lockon.ptz.address import PASSWORD_VARIABLE
from lockon.ptz.controller import SHOT_SIZES, ControlSettings
from lockon.ptz.director import Routine
from lockon.ptz.opening import STREAM_PASSWORD_VARIABLE

type Section = Literal["framing", "unattended"]

_NO_PASSWORD = f"a password does not belong in this file: set {PASSWORD_VARIABLE}, or {STREAM_PASSWORD_VARIABLE}"


def _without_password(address: str) -> str:
    if holds_password(address):
        raise ValueError(_NO_PASSWORD)
    return address


def _within_view(zone: list[float]) -> list[float]:
    if len(zone) != 4 or min(zone[2:]) <= 0 or min(zone) < 0 or max(zone[0] + zone[2], zone[1] + zone[3]) > 1.01:
        raise ValueError("a zone is [x, y, w, h], in shares of the home view from 0 to 1")
    return zone


_Address = Annotated[str, AfterValidator(_without_password)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _name_strangers(cls, given: Any) -> Any:
        if isinstance(given, dict) and (strangers := sorted(given.keys() - cls.model_fields.keys())):
            known = f"there is no setting {strangers[0]!r}; there are {', '.join(cls.model_fields)}"
            raise ValueError(_NO_PASSWORD if "pass" in strangers[0].lower() else known)
        return given


class Framing(_Table):
    shot_size: float | None = Field(default=None, ge=SHOT_SIZES[0], le=SHOT_SIZES[1])
    headroom: float | None = Field(default=None, ge=0, le=0.5)
    dead_zone: float = Field(default=ControlSettings.dead_zone, ge=0.01, le=0.4)
    top_speed: float = Field(default=ControlSettings.top_speed, ge=0.05, le=1)
    zoom: bool = ControlSettings.zoom

    def control(self) -> ControlSettings:
        return ControlSettings(target_height=self.shot_size, **self.model_dump(exclude={"shot_size"}))


class Unattended(_Table):
    return_after: float | None = Field(default=None, gt=0)
    home: str | int | None = None
    zones: list[Annotated[list[float], AfterValidator(_within_view)]] = Field(default=[], max_length=32)

    def routine(self) -> Routine:
        home = None if self.home in (None, "") else str(self.home)
        return Routine(return_after=self.return_after, home=home, zones=tuple(Box(*zone) for zone in self.zones))


class Settings(_Table):
    source: _Address | int | None = None
    ptz: _Address | None = None
    target: Annotated[Path, Strict(False)] | None = None
    framing: Framing = Framing()
    unattended: Unattended = Unattended()


class Configuration:
    """With no `path`, it has the defaults, and changes last until the end."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.settings = _checked(_read(path), f"{path}: ") if path else Settings()
        self.fault: str | None = None
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="lockon-configuration")

    @property
    def target(self) -> Path | None:
        """A relative path counts from the file's folder."""
        return self.path and self.settings.target and self.path.parent / self.settings.target.expanduser()

    def change(self, section: Section, values: dict[str, Any]) -> None:
        """It does not wait for the disk. `None` takes a setting out."""
        everything = self.settings.model_dump()
        self.settings = _checked(everything | {section: everything[section] | values}, "")
        if self.path:
            self._writer.submit(self._save, self.path, section, values)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.shutdown()

    def _save(self, path: Path, section: Section, values: dict[str, Any]) -> None:
        """Into the file as it is now, so that comments and edits by hand are kept."""
        try:
            with writing(path):
                document = tomlkit.parse(path.read_bytes().decode("utf-8-sig"))
                table = document.setdefault(section, tomlkit.table())
                for name, value in values.items():
                    table.pop(name, None) if value is None else table.update({name: value})
                with staged(path) as partial:
                    partial.write_bytes(tomlkit.dumps(document).encode())
            self.fault = None
        except (LockonError, ValueError) as error:
            cause = error if isinstance(error, LockonError) else f"{path} is no longer TOML"
            self.fault = f"the change lasts only until lockon ends: {cause}"


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text: save it as that") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not TOML: {error}") from None


def _checked(given: dict[str, Any], prefix: str) -> Settings:
    """No value is quoted, since it might be a password."""
    try:
        return Settings.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
    place = ".".join(map(str, first["loc"][: 2 if first["loc"][:1] in [("framing",), ("unattended",)] else 1]))
    problem = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    raise UsageError(f"{prefix}{place}{': ' * bool(place)}{problem}")
