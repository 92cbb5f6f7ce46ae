"""Reading a PK3: a zip archive with a WAD for each map under `maps/`, or with WADs at its root."""

import lzma
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from doom_hrl_envs.doom.maps import wad
from doom_hrl_envs.doom.maps.wad import Lump, Wad, WadError

_ZIP_FAULTS = (
    zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError,
)  # fmt: skip


def read_archive(path: Path) -> Wad:
    """A WAD or a PK3, by what it starts with. Of a PK3's resources, those at its root are read."""
    with path.open("rb") as file:
        if file.read(4) != b"PK\x03\x04":
            return wad.read_wad(path)
    maps, resources = dict[str, tuple[Lump, ...]](), list[Lump]()
    for name, data in _members(path):
        if name.suffix != ".WAD":
            resources.append(Lump(name.stem[:8], data))
            continue
        inner = wad.parse_wad(data, f"{name} in {path}")
        if name.parent.name:
            maps |= {name.stem[:8]: lumps for lumps in list(inner.maps.values())[:1]}
        else:
            maps |= inner.maps
            resources += inner.resources
    return Wad(False, maps, tuple(resources))


def _members(path: Path) -> list[tuple[PurePosixPath, bytes]]:
    wad.check_size(path, path.stat().st_size)
    try:
        with zipfile.ZipFile(path) as archive:
            if (count := len(archive.infolist())) > wad.MAX_LUMPS:
                raise WadError(f"{path} holds {count:,} files, and the limit is {wad.MAX_LUMPS:,}")
            named = [(PurePosixPath(one.filename.upper()), one) for one in archive.infolist()]
            wanted = [
                (name, one)
                for name, one in sorted(named, key=lambda pair: pair[0])
                if len(name.parts) == 1 or (name.parts[:-1], name.suffix) == (("MAPS",), ".WAD")
            ]
            wad.check_size(path, sum(one.file_size for _, one in wanted))
            # Asking for the stated size keeps a member that lies about it from filling the memory.
            return [(name, archive.open(one).read(one.file_size + 1)) for name, one in wanted]
    except WadError:
        raise
    except _ZIP_FAULTS as fault:
        raise WadError(f"{path} is a damaged PK3: {fault}") from None
