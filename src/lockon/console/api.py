"""The HTTP API, for button boxes and home automation. Every request is answered with the state."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fastapi import APIRouter, HTTPException

from lockon.console.station import Station
from lockon.errors import LockonError


def api_for(station: Station) -> APIRouter:
    router = APIRouter(prefix="/api")
    actions: dict[str, Callable[[], None]] = {
        "follow/on": partial(station.follow, True),
        "follow/off": partial(station.follow, False),
        "release": station.release,
        "next": station.select_next,
        "home": station.go_home,
        "record/on": partial(station.record, True),
        "record/off": partial(station.record, False),
    }

    @router.get("/state")
    def state() -> dict[str, Any]:
        station.welcome()
        status = station.reports()[0]
        camera = status["camera"] or {}
        result = station.shot.result if station.shot and not status["fault"] else None
        return {
            "state": result and result.state,
            "frame": result and result.frame,
            "box": result and result.box and [round(float(value), 1) for value in result.box],
            "confidence": round(float(result.confidence), 2) if result else 0.0,
            "following": camera.get("following", False),
            "going_home": camera.get("going_home", False),
            "recording": status["recording"],
            "faults": [each for each in (status["fault"], camera.get("fault"), *status["troubles"]) if each],
        }

    @router.post("/{action:path}")
    def act(action: str) -> dict[str, Any]:
        if action not in actions:
            raise HTTPException(404, f"the actions are {', '.join(actions)}")
        try:
            actions[action]()
        except LockonError as error:
            raise HTTPException(409, str(error)) from None
        return state()

    @router.get("/{action:path}")
    def refuse(action: str) -> None:
        raise HTTPException(405, "only /api/state takes GET: send actions with POST", {"Allow": "POST"})

    return router
