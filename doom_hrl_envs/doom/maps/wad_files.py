"""What a user's WAD held when an env was made from it."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from doom_hrl_envs.doom.maps.wad import Wad

# Lumps that change how things behave.
_RULE_LUMPS = ("DECORATE", "DEHACKED", "LOADACS")
# A DEHACKED patch with no such section changes only texts, sounds and frames.
_CHANGES_RULES = re.compile(rb"^(thing|weapon|ammo|misc|pointer) \d|^\[codeptr", re.I | re.M)
_NAMES_FUZZ = re.compile(rb"spectre|blursphere|fuzz|invisib|\bshadow\b", re.IGNORECASE)


@dataclass
class WadFile:
    """`names_fuzz` says whether a script or definition in it may bring on a fuzzy sprite."""

    path: Path
    sha256: str
    stamp: tuple[int, ...]
    rule_lumps: tuple[str, ...]
    names_fuzz: bool
    is_whole_game: bool

    @classmethod
    def of(cls, path: Path, wad: Wad) -> "WadFile":
        lumps = [*wad.resources, *(lump for lumps in wad.maps.values() for lump in lumps)]
        code = [lump for lump in lumps if lump.name in (*_RULE_LUMPS, "BEHAVIOR")]
        code = [one for one in code if one.name != "DEHACKED" or _CHANGES_RULES.search(one.data)]
        rule_lumps = tuple(name for name in _RULE_LUMPS if name in dict(code))
        names_fuzz = any(_NAMES_FUZZ.search(lump.data) for lump in code)
        return cls(path, _sha256(path), _stamp(path), rule_lumps, names_fuzz, wad.is_whole_game)

    def was_edited(self) -> bool:
        """A file that is gone was not edited: an env may have been copied to another machine."""
        try:
            if (stamp := _stamp(self.path)) != self.stamp:
                if _sha256(self.path) != self.sha256:
                    return True
                self.stamp = stamp
        except FileNotFoundError:
            pass
        return False


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
