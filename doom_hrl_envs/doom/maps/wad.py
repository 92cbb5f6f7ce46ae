"""Reading and writing WAD files: a header, named lumps of bytes, and their directory."""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from doom_hrl_envs.core.errors import InputError

MAX_WAD_BYTES = 256 * 2**20
MAX_LUMPS = 65_536

_HEADER = struct.Struct("<4sii")
_ENTRY = struct.Struct("<ii8s")
_BINARY_MAP_LUMPS = frozenset(
    "THINGS LINEDEFS SIDEDEFS VERTEXES SEGS SSECTORS NODES SECTORS REJECT BLOCKMAP "  # noqa: SIM905
    "BEHAVIOR SCRIPTS".split()
)


class WadError(InputError):
    """A file is not a WAD that can be played."""


class Lump(NamedTuple):
    name: str
    data: bytes


@dataclass(frozen=True)
class Wad:
    """A WAD's lumps, divided into maps (by marker name) and everything else."""

    is_whole_game: bool
    maps: dict[str, tuple[Lump, ...]]
    resources: tuple[Lump, ...]


def read_wad(path: Path) -> Wad:
    check_size(path, path.stat().st_size)
    return parse_wad(path.read_bytes(), str(path))


def check_size(path: Path, size: int) -> None:
    if size > MAX_WAD_BYTES:
        raise WadError(f"{path} is too large: {size:,} bytes, and the limit is {MAX_WAD_BYTES:,}")


def parse_wad(data: bytes, source: str) -> Wad:
    lumps = _parse_lumps(data, source)
    maps, resources = {}, []
    at = 0
    while at < len(lumps):
        end = _end_of_map(lumps, at)
        if end is None:
            # GL nodes are only an aid for hardware renderers.
            if not lumps[at].name.startswith("GL_"):
                resources.append(lumps[at])
            at += 1
        else:
            maps[lumps[at].name] = tuple(lumps[at + 1 : end])
            at = end
    return Wad(data[:4] == b"IWAD", maps, tuple(resources))


def wad_bytes(lumps: Iterable[Lump]) -> bytes:
    bodies, entries, offset = [], [], _HEADER.size
    for name, data in lumps:
        entries.append(_ENTRY.pack(offset, len(data), name.encode("latin-1")))
        bodies.append(data)
        offset += len(data)
    return b"".join([_HEADER.pack(b"PWAD", len(entries), offset), *bodies, *entries])


def _parse_lumps(data: bytes, source: str) -> list[Lump]:
    if not data:
        raise WadError(f"{source} is empty")
    if data[:4] not in (b"IWAD", b"PWAD"):
        raise WadError(f"{source} is not a WAD: it starts with {data[:4]!r}, not IWAD or PWAD")
    if len(data) < _HEADER.size:
        raise WadError(f"{source} is truncated: it ends inside its header")
    _, count, start = _HEADER.unpack_from(data)
    if not 0 <= count <= MAX_LUMPS:
        raise WadError(f"{source} claims {count:,} lumps, and the limit is {MAX_LUMPS:,}")
    end = start + count * _ENTRY.size
    if start < 0 or end > len(data):
        raise WadError(f"{source} is truncated: its directory lies outside the file")
    lumps, total = [], 0
    for offset, size, raw_name in _ENTRY.iter_unpack(data[start:end]):
        name = raw_name.split(b"\0")[0].upper().decode("latin-1")
        if size < 0 or (size and not 0 <= offset <= len(data) - size):
            raise WadError(f"{source} is truncated: lump {name!r} lies outside the file")
        # Lumps may overlap, so a small file can describe far more data than it holds.
        total += size
        if total > 2 * MAX_WAD_BYTES:
            raise WadError(f"{source} is too large: its lumps exceed {2 * MAX_WAD_BYTES:,} bytes")
        lumps.append(Lump(name, data[offset : offset + size]))
    return lumps


def _end_of_map(lumps: Sequence[Lump], marker: int) -> int | None:
    """The index after the map whose marker is at `marker`, or None if no map starts there."""
    end = marker + 1
    first = lumps[end].name if end < len(lumps) else None
    if first == "THINGS":
        while end < len(lumps) and lumps[end].name in _BINARY_MAP_LUMPS:
            end += 1
        return end
    if first == "TEXTMAP":
        while end < len(lumps) and lumps[end - 1].name != "ENDMAP":
            end += 1
        return end
    return None
