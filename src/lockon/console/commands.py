"""What a page may ask for."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, TypeAdapter, ValidationError

from lockon.console.feeds import Player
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


class Play(BaseModel):
    do: Literal["play"]
    on: bool

    def apply(self, station: Station) -> None:
        _player(station).play(self.on)


class Seek(BaseModel):
    do: Literal["seek"]
    frame: NonNegativeInt

    def apply(self, station: Station) -> None:
        _player(station).seek(self.frame)


Action = Select | Release | Centre | UseTracker | Record | Play | Seek
Command = Next | Steer | Action
_COMMAND: TypeAdapter[Command] = TypeAdapter(Annotated[Command, Field(discriminator="do")])


def parse_command(text: str | bytes) -> Command:
    try:
        return _COMMAND.validate_json(text)
    except ValidationError as error:
        raise UsageError(f"that is not a command: {error.errors()[0]['msg']}") from None


def _player(station: Station) -> Player:
    if not isinstance(station.feed, Player):
        raise UsageError("only a file can be paused or sought")
    return station.feed
