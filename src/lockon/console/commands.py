"""What a page may ask for, and the commands of the live one."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal, cast

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError

from lockon.console.desk import Desk
from lockon.console.edit_commands import Edit
from lockon.console.station import Station
from lockon.errors import UsageError


class Next(BaseModel):
    """The page has drawn its shot, and is ready for another."""

    do: Literal["next"]


class Steer(BaseModel):
    do: Literal["steer"]
    velocity: tuple[FiniteFloat, FiniteFloat, FiniteFloat]


class Select(BaseModel):
    do: Literal["select"]
    choice: int | tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]

    def apply(self, station: Station) -> None:
        station.select(self.choice)


class Release(BaseModel):
    do: Literal["release"]

    def apply(self, station: Station) -> None:
        station.release()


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


class Record(BaseModel):
    do: Literal["record"]
    on: bool

    def apply(self, station: Station) -> None:
        station.record(self.on)


Action = Select | Release | Centre | UseTracker | Record
_LIVE: TypeAdapter[Next | Steer | Action] = TypeAdapter(Annotated[Next | Steer | Action, Field(discriminator="do")])
_EDITING: TypeAdapter[Next | Edit] = TypeAdapter(Annotated[Next | Edit, Field(discriminator="do")])


def parse_command(text: str | bytes, desk: Desk) -> Next | Steer | Callable[[], None]:
    """Anything else than those two comes ready to be called."""
    try:
        command = (_LIVE if isinstance(desk, Station) else _EDITING).validate_json(text)
    except ValidationError as error:
        raise UsageError(f"that is not a command: {error.errors()[0]['msg']}") from None
    return command if isinstance(command, Next | Steer) else partial(command.apply, cast("Any", desk))
