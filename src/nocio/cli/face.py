from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import nocio
from nocio.cli.options import Force
from nocio.core.errors import NocioError

FaceModel = Annotated[
    Path | None, Option(metavar="FILE.task", help="Face Landmarker's file. Default: the fetched one.")
]


def face(
    video: Annotated[Path | None, Argument(help="A video file.", show_default=False)] = None,
    out: Annotated[Path | None, Option(metavar="FILE.csv", help="Default: the video's name + _face.csv, here.")] = None,
    extractor: Annotated[
        str | None, Option(metavar="openface|landmarker", help="Default: OpenFace if it is on the PATH.")
    ] = None,
    openface: Annotated[Path | None, Option(metavar="PROGRAM", help="OpenFace's FeatureExtraction.")] = None,
    face_model: FaceModel = None,
    fetch_model: Annotated[
        bool, Option("--fetch-model", help="Download Face Landmarker (4 MB) from Google, and check its hash.")
    ] = False,
    force: Force = False,
) -> None:
    """Write face signals for each frame of a video."""
    if fetch_model:
        echo(f"The face model is at {nocio.fetch_face_model(face_model, force=force)}")
    elif video is None:
        raise NocioError("Name a video, or pass --fetch-model.")
    if video is None:
        return
    out = out or Path(f"{video.stem}_face.csv")
    kind = nocio.extract_face(
        video, out=out, extractor=extractor, openface=openface, face_model=face_model, force=force
    )
    what = "OpenFace's action units" if kind == "face" else "Face Landmarker's blendshapes"
    echo(f"Wrote {what} to {out}")
