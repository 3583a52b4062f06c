"""What a page may ask for, and the commands of the live one."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal, cast

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError

from lockon.box import Box
from lockon.console.configuration import Section
from lockon.console.desk import Desk
from lockon.console.edit_commands import Edit
from lockon.console.station import Station
from lockon.errors import UsageError

_Box = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


class Next(BaseModel):
    """The page has drawn its shot, and is ready for another."""

    do: Literal["next"]


class Steer(BaseModel):
    do: Literal["steer"]
    velocity: tuple[FiniteFloat, FiniteFloat, FiniteFloat]


class Select(BaseModel):
    do: Literal["select"]
    choice: int | _Box
    frame: int | None = None

    def apply(self, station: Station) -> None:
        station.select(self.choice, self.frame)


class Click(BaseModel):
    do: Literal["click"]
    point: tuple[FiniteFloat, FiniteFloat]
    frame: int | None = None
    otherwise: _Box | None = None
    """The candidate under the point, which serves if the network sees nothing there."""

    def apply(self, station: Station) -> None:
        station.point_at(*self.point, self.frame, self.otherwise and Box(*self.otherwise))


class Press(BaseModel):
    do: Literal["release", "home", "another"]

    def apply(self, station: Station) -> None:
        {"release": station.release, "home": station.go_home, "another": station.select_next}[self.do]()


class Centre(BaseModel):
    do: Literal["centre"]
    point: tuple[FiniteFloat, FiniteFloat]

    def apply(self, station: Station) -> None:
        station.centre_on(*self.point)


class UseTracker(BaseModel):
    do: Literal["tracker"]
    name: str

    def apply(self, station: Station) -> None:
        station.use_tracker(self.name)


class Switch(BaseModel):
    do: Literal["record", "follow"]
    on: bool

    def apply(self, station: Station) -> None:
        {"record": station.record, "follow": station.follow}[self.do](self.on)


class Configure(BaseModel):
    do: Literal["configure"]
    section: Section
    values: dict[str, Any]

    def apply(self, station: Station) -> None:
        station.configure(self.section, self.values)


Action = Select | Click | Press | Centre | UseTracker | Switch | Configure
_LIVE: TypeAdapter[Next | Steer | Action] = TypeAdapter(Annotated[Next | Steer | Action, Field(discriminator="do")])
_EDITING: TypeAdapter[Next | Edit] = TypeAdapter(Annotated[Next | Edit, Field(discriminator="do")])


def parse_command(text: str | bytes, desk: Desk) -> Next | Steer | Callable[[], None]:
    """Any other than those two comes ready to be called."""
    try:
        command = (_LIVE if isinstance(desk, Station) else _EDITING).validate_json(text)
    except ValidationError as error:
        raise UsageError(f"that is not a command: {error.errors()[0]['msg']}") from None
    return command if isinstance(command, Next | Steer) else partial(command.apply, cast("Any", desk))
