"""What the page for a file may ask for. A command names its frame, since the player may have moved on."""

from typing import Literal

from pydantic import BaseModel, FiniteFloat, NonNegativeInt

from lockon.console.cutting_room import CuttingRoom
from lockon.console.downloads import Kind


class Play(BaseModel):
    do: Literal["play"]
    on: bool

    def apply(self, room: CuttingRoom) -> None:
        room.player.play(self.on)


class Seek(BaseModel):
    do: Literal["seek"]
    frame: NonNegativeInt

    def apply(self, room: CuttingRoom) -> None:
        room.player.seek(self.frame)


class Mark(BaseModel):
    do: Literal["mark"]
    frame: NonNegativeInt
    id: NonNegativeInt
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat] | None

    def apply(self, room: CuttingRoom) -> None:
        room.editor.mark(self.frame, self.box, self.id)


class Click(BaseModel):
    do: Literal["click"]
    frame: NonNegativeInt
    id: NonNegativeInt
    point: tuple[FiniteFloat, FiniteFloat]

    def apply(self, room: CuttingRoom) -> None:
        room.editor.click(room.player.held(self.frame) or self.frame, *self.point, self.id)


class Find(BaseModel):
    do: Literal["find"]
    frame: NonNegativeInt
    id: NonNegativeInt

    def apply(self, room: CuttingRoom) -> None:
        room.find_subject(self.frame, self.id)


class Unmark(BaseModel):
    do: Literal["unmark"]
    frame: NonNegativeInt | None
    id: NonNegativeInt

    def apply(self, room: CuttingRoom) -> None:
        room.editor.unmark(self.frame, self.id)


class Undo(BaseModel):
    do: Literal["undo"]

    def apply(self, room: CuttingRoom) -> None:
        room.undo()


class Finish(BaseModel):
    do: Literal["finish"]

    def apply(self, room: CuttingRoom) -> None:
        room.editor.track_to_end()


class Retrack(BaseModel):
    do: Literal["tracker"]
    name: str

    def apply(self, room: CuttingRoom) -> None:
        room.editor.use_tracker(self.name)


class Download(BaseModel):
    do: Literal["download"]
    kind: Kind
    label: str
    aspect: str
    id: NonNegativeInt

    def apply(self, room: CuttingRoom) -> None:
        room.prepare(self.kind, self.label, self.aspect, self.id)


class Cancel(BaseModel):
    do: Literal["cancel"]
    job: int

    def apply(self, room: CuttingRoom) -> None:
        room.jobs.cancel(self.job)


Edit = Play | Seek | Mark | Click | Find | Unmark | Undo | Finish | Retrack | Download | Cancel
