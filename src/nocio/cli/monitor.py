from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import nocio
from nocio.cli.face import FaceModel
from nocio.cli.options import READING, Force, take_reading, with_options
from nocio.core.errors import NocioError

Port = Annotated[int | None, Option(metavar="N", help="The page's port on 127.0.0.1. Default: 8750, or a free one.")]
Network = Annotated[bool, Option("--network", help="Let LSL reach other machines. Default: this one only.")]


@with_options(READING)
def monitor(
    model: Annotated[str, Option(metavar="FILE.nocio|NAME", help="A model file, heat-eda or heat-eda-pupil.")],
    more_names: Annotated[list[str] | None, Argument(metavar="NAME", hidden=True)] = None,
    replay: Annotated[Path | None, Option(metavar="PATH", help="A recording or a study to play.")] = None,
    speed: Annotated[str | None, Option(metavar="X|max", help="Of the replay. Default: 1.")] = None,
    lsl: Annotated[
        list[str] | None, Option(metavar="NAME...", help="LSL streams. For several people: anna=EDA1 ben=EDA2.")
    ] = None,
    camera: Annotated[
        list[str] | None, Option(metavar="DEVICE", help="A camera's number, as in 0 or anna=0, or a video file.")
    ] = None,
    face_model: FaceModel = None,
    out: Annotated[Path | None, Option(metavar="FILE.csv", help="Append estimates and notes as they come.")] = None,
    no_page: Annotated[bool, Option("--no-page", help="Serve nothing, and exit when the sources end.")] = False,
    port: Port = None,
    publish: Annotated[bool, Option("--publish", help="Send the estimates as LSL streams.")] = False,
    network: Network = False,
    force: Force = False,
    **options: Any,
) -> None:
    """Estimate every second as it ends, and show it on a page. Ctrl-C stops it."""
    if more_names and not lsl:
        raise NocioError(f"Unexpected argument {more_names[0]!r}. To play a recording, pass it as --replay PATH.")
    nocio.run_monitor(
        model,
        replay=replay,
        speed=speed,
        lsl=[*(lsl or ()), *(more_names or ())],
        camera=camera or (),
        face_model=face_model,
        out=out,
        force=force,
        page=not no_page,
        port=port,
        publish=publish,
        network=network,
        **take_reading(options),
    )
