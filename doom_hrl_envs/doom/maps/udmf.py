"""The text of a UDMF map as blocks of fields, and edits to it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

MAX_BYTES = 32 * 2**20
_TOKEN = re.compile(r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\]|\\.)*"?|[{};]|[\w.+-]+""", re.S)


class Textmap(NamedTuple):
    """All in lower case. `ends` has the place of each block's closing brace."""

    header: dict[str, str]
    blocks: dict[str, list[dict[str, str]]]
    ends: dict[tuple[str, int], int]


def parse_textmap(data: bytes) -> Textmap:
    found = Textmap({}, defaultdict(list), {})
    fields, kind, words = found.header, "", list[str]()
    for match in _TOKEN.finditer(data.lower().decode("latin-1")):
        if (token := match.group()) not in "{};":
            words += [token] * (token[0] != "/")
            continue
        if token == "{" and words:
            found.blocks[kind := words[-1]].append(fields := {})
        elif token == ";" and len(words) > 1:
            fields[words[-2]] = words[-1]
        elif token == "}":
            found.ends.setdefault((kind, len(found.blocks[kind]) - 1), match.start())
            fields = found.header
        words = []
    return found


def with_fields(data: bytes, changes: Mapping[tuple[str, int], str]) -> bytes:
    """Add assignments to the end of the numbered blocks, where they outweigh earlier ones."""
    ends, parts, done = parse_textmap(data).ends, [], 0
    for end, text in sorted((ends.get(block, len(data)), text) for block, text in changes.items()):
        parts += [data[done:end], text.encode()]
        done = end
    return b"".join([*parts, data[done:]])
