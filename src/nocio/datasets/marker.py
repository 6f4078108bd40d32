"""The file that says a study is simulated, and which files the simulator made."""

from pathlib import Path

MARKER = "SIMULATED.txt"


def write_marker(folder: Path, settings: str) -> None:
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    title = f"Simulated by nocio ({settings}). No real person is in these files:"
    (folder / MARKER).write_text("\n".join([title, *names, ""]), encoding="utf-8")


def simulated_files(folder: Path) -> set[Path]:
    """The files that the folder's marker lists; none if it has no marker."""
    if not (folder / MARKER).is_file():
        return set()
    names = (folder / MARKER).read_text(encoding="utf-8", errors="replace").splitlines()[1:]
    return {folder / name for name in names}


def is_simulated(path: Path) -> bool:
    """Whether the path is a simulated study, or a part of one."""
    path = path.resolve()
    return any(file.is_relative_to(path) for folder in (path, *path.parents) for file in simulated_files(folder))
