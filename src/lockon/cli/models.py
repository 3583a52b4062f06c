"""`lockon models`"""

from pathlib import Path
from typing import Annotated

import typer

from lockon.cli.report import say


def models(folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to copy it to.")]) -> None:
    """Copy the backbone to a folder, for LOCKON_MODELS on a machine with no network."""
    from lockon.appearance.download import FOLDER_VARIABLE, copy_backbone

    say(f"The backbone is in {copy_backbone(folder)}. To use it, set {FOLDER_VARIABLE} to that file's folder.")
