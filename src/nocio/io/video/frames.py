"""The frames of a video file or a camera, through OpenCV."""

import os
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import numpy as np

from nocio.core.errors import NocioError, import_extra
from nocio.io import limits

_USUAL_HZ = 30.0


def opencv() -> ModuleType:
    # OpenCV and FFmpeg would print their own complaints beside our one message.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    return import_extra("cv2", extra="video")


def check_video(path: Path) -> None:
    if not path.is_file():
        raise NocioError(f"{path} is a folder. Name a video file." if path.is_dir() else f"{path} does not exist.")
    limits.check_file(path)


class Video:
    """A file, or a camera by its number. Iterating gives each frame's time and its BGR image, and then closes it.

    Attributes:
        rate_hz: Frames per second, as stated.
        count: Frames in the file, as stated; 0 for a camera.
    """

    def __init__(self, source: Path | int) -> None:
        self._cv2 = cv2 = opencv()
        if isinstance(source, Path):
            check_video(source)
        # An absolute path can't be taken for an address on the network.
        self._capture = cv2.VideoCapture(str(source.absolute()) if isinstance(source, Path) else source)
        if not self._capture.isOpened():
            raise NocioError(
                f"Can't read {source} as a video: it is damaged, or in another format."
                if isinstance(source, Path)
                else f"Can't open camera {source}. Check that it is connected, and that no other program is using it."
            )
        stated_hz = self._capture.get(cv2.CAP_PROP_FPS)
        self.rate_hz = stated_hz if 0 < stated_hz < np.inf else _USUAL_HZ
        self.count = max(int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)

    def __iter__(self) -> Iterator[tuple[float, np.ndarray]]:
        time_s = -1 / self.rate_hz
        try:
            while (image := self._capture.read()[1]) is not None:
                # A phone's frame rate varies, so the file's own stamps count wherever it has them.
                stamp_s = self._capture.get(self._cv2.CAP_PROP_POS_MSEC) / 1000
                time_s = stamp_s if stamp_s > time_s else time_s + 1 / self.rate_hz
                yield time_s, image
        finally:
            self._capture.release()
