"""Running under a cap on address space, as `ulimit -v` and many clusters set."""

import os
import sys
from ctypes import CDLL

_M_ARENA_MAX = -8


def reserve_little_under_a_cap() -> None:
    """Arrow reserves 1 GB, and glibc 64 MB for each thread. Neither is used, and both count against the cap."""
    if sys.platform != "linux":
        return
    import resource

    if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
        return
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    os.environ.setdefault("MALLOC_ARENA_MAX", "1")  # for workers: this process has read it already
    if hasattr(libc := CDLL(None), "mallopt"):
        libc.mallopt(_M_ARENA_MAX, 1)
