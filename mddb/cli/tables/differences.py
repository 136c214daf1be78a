"""Says in a few words what one row of a diff changes."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from mddb.diff.changes import Cases, ChangeRow, Value, value_text

_LONGEST = 64
_WORDS = re.compile(r"[\w.]+|\S")
# Comparing words takes quadratic time.
_MOST_WORDS = 400


def difference(row: ChangeRow, every: bool) -> str:
    """With ``every``, values are whole."""
    field = row.field or ""
    if row.change != "changed":
        value = value_text(row.new if row.change == "added" else row.old)
        if row.field is None or not (every or row.kind in ("bypass", "cpu")):
            return row.change
        return f"{row.change}, {field} {value if every else shortened(value, _LONGEST)}"
    if row.old == row.new:
        text = value_text(row.new)
        return f"{field} {text if every else shortened(text, _LONGEST)} now expands otherwise"
    old, new = value_text(row.old), value_text(row.new)
    if every:
        return f"{field} {old} → {new}"
    return f"{shortened(field, _LONGEST // 2 + 8)} {_brief(row.old, row.new)}"


def shortened(text: str, most: int) -> str:
    """Cut between words, so that no name is cut in two."""
    if len(text) <= most:
        return text
    ends = [word.end() for word in _WORDS.finditer(text)]
    return text[: max((end for end in ends if end <= most - 3), default=ends[0])] + "..."


def _brief(old: Value, new: Value) -> str:
    texts = value_text(old), value_text(new)
    if len(texts[0]) + len(texts[1]) <= _LONGEST:
        return " → ".join(texts)
    values = _without_conditions(old), _without_conditions(new)
    if values != texts and values[0] != values[1]:
        return _brief(*values)
    return _changed_words(*texts)


def _without_conditions(value: Value) -> str:
    if isinstance(value, Cases):
        return " or ".join(dict.fromkeys(map(value_text, value.values)))
    return value_text(value)


@lru_cache(maxsize=4096)
def _changed_words(old: str, new: str) -> str:
    """The parts that differ, as in ``+neon_fcadd``. If most does, the start of each value."""
    spans = [[word.span() for word in _WORDS.finditer(text)] for text in (old, new)]
    words = [_WORDS.findall(text) for text in (old, new)]
    same = next(
        (at for at, (a, b) in enumerate(zip(*words, strict=False)) if a != b), min(map(len, words))
    )
    windows = [own[same : same + _MOST_WORDS] for own in words]
    matcher = SequenceMatcher(None, windows[0], windows[1], autojunk=False)

    def piece(side: int, start: int, end: int) -> str:
        own = spans[side][same + start : same + end]
        return (old, new)[side][own[0][0] : own[-1][1]].strip(", ") if own else ""

    parts = []
    for tag, *ends in matcher.get_opcodes():
        gone, come = piece(0, *ends[:2]), piece(1, *ends[2:])
        if tag != "equal" and (gone or come):
            parts.append(
                f"{gone} → {come}" if gone and come else f"-{gone}" if gone else f"+{come}"
            )
    text = " ".join(dict.fromkeys(parts))
    if text and (len(text) <= _LONGEST or not any("→" in part for part in parts)):
        return f"... {shortened(text, _LONGEST)}" if "→" in text else shortened(text, _LONGEST)
    skipped = "..." * bool(same)
    rests = (piece(side, 0, _MOST_WORDS) or "nothing" for side in (0, 1))
    return " → ".join(skipped + shortened(rest, _LONGEST // 2) for rest in rests)
