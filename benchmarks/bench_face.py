"""Face Landmarker on three real clips, on one core: decoding, the three networks, and the CSV.

It needs NOCIO_TEST_DATA and NOCIO_TEST_FACE_MODEL, as the tests do.
"""

import os
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

import nocio
from benchmarks.timing import Comparison, race
from nocio.io.video.frames import opencv

CLIPS = {"single_face.mp4": 72, "face_noface.mov": 73, "no_face.mp4": 0}


def run(seed):
    data, model = os.environ.get("NOCIO_TEST_DATA"), os.environ.get("NOCIO_TEST_FACE_MODEL")
    if not (data and model):
        return
    opencv().setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "face.csv")
        for clip, faces in CLIPS.items():
            extract = partial(nocio.extract_face, Path(data, "face", clip), out=out, face_model=model, force=True)
            extract()
            found = pd.read_csv(out)["success"]
            assert abs(found.sum() - faces) <= 1
            (ours_s,) = race(extract, repeats=3)
            yield Comparison(
                work=f"Blendshapes from {clip}",
                peer="100 frames a second",
                ours_s=ours_s,
                peer_s=len(found) / 100,
                target=1,
                note=f"a face in {found.sum()} of {len(found)} frames; {len(found) / ours_s:.0f} frames/s",
            )
