"""The one file that sets up a live console. What is changed on the page is written back to it."""

import difflib
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomlkit
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    Strict,
    ValidationError,
    model_validator,
)
from tomlkit.items import Array, Item

from lockon.box import Box
from lockon.console.mistakes import BACKSLASH, line_of, syntax_mistake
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


def _without_escapes(given: Any) -> Any:
    """TOML finds a tab and a line end in the Windows path "C:\\temp\\new"."""
    if isinstance(given, str) and any(each < " " for each in given):
        raise ValueError(BACKSLASH)
    return given


def _within_view(zone: list[float]) -> list[float]:
    if len(zone) != 4 or min(zone[2:]) <= 0 or min(zone) < 0 or max(zone[0] + zone[2], zone[1] + zone[3]) > 1.01:
        raise ValueError(_FORMS["zones"])
    return zone


def _share(default: float | None, least: float, most: float) -> Any:
    return Field(
        default, ge=least, le=most, description=f"a number from {least} to {most}, with a decimal point and no quotes"
    )


_Address = Annotated[str, AfterValidator(_without_password), BeforeValidator(_without_escapes)]
_File = Annotated[Path, Strict(False), BeforeValidator(_without_escapes)]
_Zone = Annotated[list[float], AfterValidator(_within_view)]


class _Table(BaseModel):
    """A field's description says how to write it."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        return {name: value for name, value in given.items() if value != ""} if isinstance(given, dict) else given


class Framing(_Table):
    shot_size: float | None = _share(None, *SHOT_SIZES)
    headroom: float | None = _share(None, 0, 0.5)
    dead_zone: float = _share(ControlSettings.dead_zone, 0.01, 0.4)
    top_speed: float = _share(ControlSettings.top_speed, 0.05, 1)
    zoom: bool = Field(default=ControlSettings.zoom, description="true or false, in small letters and without quotes")

    def control(self) -> ControlSettings:
        return ControlSettings(target_height=self.shot_size, **self.model_dump(exclude={"shot_size"}))


class Unattended(_Table):
    return_after: float | None = Field(
        default=None, gt=0, description="seconds above 0, with no unit or quotes, such as 2.5"
    )
    home: str | int | None = Field(default=None, description="a preset's number, such as 1, or its name in quotes")
    zones: list[_Zone] = Field(
        default=[],
        max_length=32,
        description="up to 32 of [x, y, w, h] in shares of the home view, such as [[0.1, 0.25, 0.8, 0.4]]",
    )

    def routine(self) -> Routine:
        home = None if self.home is None else str(self.home)
        return Routine(return_after=self.return_after, home=home, zones=tuple(Box(*zone) for zone in self.zones))


class Settings(_Table):
    source: _Address | int | None = Field(
        default=None, description="an address or a file's name in quotes, or a number"
    )
    ptz: _Address | None = Field(default=None, description="a camera's address in quotes")
    target: _File | None = Field(default=None, description="a file's name in quotes")
    framing: Framing = Field(default=Framing(), description="settings below one [framing]")
    unattended: Unattended = Field(default=Unattended(), description="settings below one [unattended]")


_TABLES: dict[str, type[_Table]] = {"": Settings, "framing": Framing, "unattended": Unattended}
_SECTIONS = {name: section for section, table in _TABLES.items() for name in table.model_fields}
_FORMS = {
    name: f"{name} takes {field.description}"
    for table in _TABLES.values()
    for name, field in table.model_fields.items()
}


class Configuration:
    """With no `path`, it has the defaults, and changes last until the end."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.settings = _read(path) if path else Settings()
        self.fault: str | None = None
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="lockon-configuration")

    @property
    def target(self) -> Path | None:
        """A relative path counts from the file's folder."""
        return self.path and self.settings.target and self.path.parent / self.settings.target.expanduser()

    def change(self, section: Section, values: dict[str, Any]) -> None:
        """It does not wait for the disk. `None` takes a setting out."""
        everything = self.settings.model_dump()
        try:
            self.settings = Settings.model_validate(everything | {section: everything[section] | values})
        except ValidationError as error:
            raise UsageError(_first_mistake(error)[1]) from None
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
                line_end = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
                document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
                table = document.setdefault(section, tomlkit.table())
                for name, value in values.items():
                    _put(table, name, value)
                with staged(path) as partial:
                    partial.write_text(tomlkit.dumps(document), encoding="utf-8", newline=line_end)
            self.fault = None
        except (LockonError, ValueError) as error:
            cause = error if isinstance(error, LockonError) else f"{path} is no longer TOML"
            self.fault = f"the change lasts only until lockon ends: {cause}"


def _put(table: dict[str, Any], name: str, value: Any) -> None:
    """The comments beside it, or beside its items, stay."""
    old = table.get(name)
    if isinstance(old, Array) and old and old == value[: len(old)]:
        old.extend(value[len(old) :])
    elif value is not None:
        table[name] = value
    elif isinstance(old, Item) and old.trivia.comment:
        old.trivia.indent += "# "
    else:
        table.pop(name, None)


def _read(path: Path) -> Settings:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return Settings.model_validate(tomllib.loads(text))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text: save it as that") from None
    except tomllib.TOMLDecodeError as error:
        line, remedy = syntax_mistake(text, error, _FORMS)
    except ValidationError as error:
        keys, remedy = _first_mistake(error)
        line = line_of(text, keys)
    raise UsageError(f"{path}, line {line}: {remedy}")


def _first_mistake(error: ValidationError) -> tuple[list[str], str]:
    """The setting's name after its section's, and the remedy."""
    first = error.errors()[0]
    keys = [str(key) for key in first["loc"][: 2 if first["loc"][0] in ("framing", "unattended") else 1]]
    if first["type"] == "extra_forbidden":
        return keys, _for_unknown(keys[-1])
    return keys, str(first["ctx"]["error"]) if first["type"] == "value_error" else _FORMS[keys[-1]]


def _for_unknown(name: str) -> str:
    if name in _SECTIONS:
        return f"{name} belongs {f'under [{_SECTIONS[name]}]' if _SECTIONS[name] else 'above the first [section]'}"
    if "pass" in name.lower():
        return _NO_PASSWORD
    close = difflib.get_close_matches(name.lower(), _SECTIONS, 1)
    return f"there is no setting {name!r}; " + (f"write {close[0]}" if close else f"there are {', '.join(_SECTIONS)}")
