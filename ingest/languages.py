"""Examines a file's content to find its language, and whether it is whole or an excerpt.

A *form* is a top-level directive of a GCC ``.md`` file, such as ``(define_insn ...)``.
"""

import os
import re
from pathlib import Path, PureWindowsPath
from typing import Literal

from mddb.description.source import Compiler
from mddb.errors import InputError
from mddb.ingest import hit_lists
from mddb.ingest.job import Job
from mddb.ingest.text import read_text, tidy

_DUMP_HEAD_BYTES = 8192
_DUMP_TITLE = re.compile(rb"^(?:\xef\xbb\xbf)?DETAILED RECORDS for file (.*?)\r?$", re.MULTILINE)
_ACCEPTED = "a GCC .md or LLVM .td file, a GenInstrInfo.inc, a record dump, or search hits in one"

Language = Literal["md", "td", "instr-info"]

MD_FORM = re.compile(
    r"\([ \t]*(?:define_[a-z0-9_]+(?=[\s\"\[(]|$)"
    r"|(?:include|automata_option|(?:exclusion|(?:final_)?(?:presence|absence))_set)\s*[\"(])"
)

_WINDOW_CHARS = 50_000
_MAX_TITLE_LINES = 4

_SIGNS: dict[Language, re.Pattern[str]] = {
    "md": re.compile(
        MD_FORM.pattern + r"|\((?:eq_attr|set_attr|match_test|match_dup|match_operand)[ :]"
    ),
    "td": re.compile(
        r"^[ \t]*(?:defm?\b[ \t\w#\"]{0,200}\s{0,99}:|def \w+;"
        r"|(?:multi)?class \w+ ?(?:<|: ?\w+ ?[<{;,])"
        r"|let \w+ *=|include \"[^\"\n]*\.td\")"
        r"|\w:\$\w|\b(?:InstrStage|InstrItinData|InstRW|ItinRW|WriteRes|ReadAdvance) ?<",
        re.MULTILINE,
    ),
    "instr-info": re.compile(r"\{ ?\d+,\s*\d+,\s*\d+,\s*\d+,\s*\d+,\s|MCOI::OPERAND_"),
}
_FENCE = re.compile(r"^[ \t]*(?:```|~~~).*", re.MULTILINE)
_MD_COMMENT = re.compile(r";.*|/\*(?s:.*?)(?:\*/|\Z)")
_MD_FORM_AT_MARGIN = re.compile(rf"^(?={MD_FORM.pattern})", re.MULTILINE)
_MD_INNER_LINE = re.compile(r"\s*(?:[(\[]+[a-z_]+[\s:]|[\"{}])|.*[\"\])]\)\s*$")
_MD_PUNCTUATION = re.compile(r"\\.|[\"(){};\n]", re.DOTALL)
_TABLE_START = re.compile(r"extern const (?:MCInstrDesc (\w+)Insts\[\]|\w+ (\w+)Descs) = \{")


def find(path: Path) -> list[Job]:
    """A job for each source that the file belongs to. Raises an InputError if there is none."""
    if not path.is_file():
        message = "is a pipe or a device; send its text to standard input and ingest -"
        raise InputError(str(path), None, message)
    size = path.stat().st_size
    if target := _target_of_dump(path):
        return [Job(f"llvm/{target}", "dump", path, size)]
    text = tidy(read_text(path, str(path))[0])
    if not text.strip():
        raise InputError(str(path), None, "is empty")
    is_search_output = hit_lists.is_hit_list(text)
    if is_search_output:
        text = hit_lists.read_hit_list(text, path.name).text
    elif target := _target_of_whole_table(text):
        return [Job(f"llvm/{target}", "instr-info", path, size)]
    language = language_of(text)
    if language is None or (not is_search_output and _is_document(text, language)):
        raise _refusal(path)
    jobs = [] if is_search_output else _whole_sources(path, text, language)
    compiler = compiler_of(language)
    return jobs or [Job(f"{compiler}/{_stem(path)}", "excerpt", path, size)]


def _whole_sources(path: Path, text: str, language: Language) -> list[Job]:
    if language == "md" and not _is_md_fragment(text, _is_named_md(path)):
        from mddb.ingest.gcc.read import layout

        return layout.find(path) or [Job(f"gcc/{_stem(path)}", "md", path, len(text))]
    if language == "td":
        from mddb.ingest.llvm import targets

        return targets.find(path)
    return []


def _target_of_dump(path: Path) -> str | None:
    """The target named in the title of a TableGen record dump; None for any other file."""
    with path.open("rb") as stream:
        title = _DUMP_TITLE.search(stream.read(_DUMP_HEAD_BYTES))
    # PureWindowsPath splits at both / and \.
    return PureWindowsPath(os.fsdecode(title[1])).stem if title else None


def _is_named_md(path: Path) -> bool:
    return path.suffix.lower() == ".md"


def _stem(path: Path) -> str:
    return path.stem.replace("@", "-")  # in a source's name, @ marks a snapshot


def _refusal(path: Path) -> InputError:
    what = "looks like a Markdown document" if _is_named_md(path) else "is in no language of mddb's"
    return InputError(str(path), None, f"{what}; expected {_ACCEPTED}")


def language_of(text: str) -> Language | None:
    """The language whose `_SIGNS` regex matches most often, or None.

    The text is searched in windows, and the first window with any match decides.
    """
    for start in range(0, len(text), _WINDOW_CHARS):
        window = text[start : start + _WINDOW_CHARS]
        counts = {language: len(signs.findall(window)) for language, signs in _SIGNS.items()}
        best = max(counts, key=counts.__getitem__)
        if counts[best]:
            return best
    return None


def compiler_of(language: Language | None) -> Compiler:
    return "gcc" if language == "md" else "llvm"


def _target_of_whole_table(text: str) -> str | None:
    """The target's name if the text is a ``GenInstrInfo.inc`` with all of its tables."""
    start = _TABLE_START.search(text)
    if start is None:
        return None
    target = start[1] or start[2]
    whole = text.find(f"Init{target}MCInstrInfo(", start.end()) >= 0
    return target if whole and "GET_INSTRINFO_MC_DESC" in text else None


def _is_document(text: str, language: Language) -> bool:
    """Whether the text is prose that quotes code.

    Code with only a short title, or only a Markdown fence around it, is not a document.
    """
    outside_fences = _FENCE.split(text)[::2]
    if len(outside_fences) > 1:
        prose = "\n".join(outside_fences)
        return language_of(prose) is None and len(_non_blank_lines(prose)) > _MAX_TITLE_LINES
    if language != "md":
        return False
    lead = _lines_before_first_form(text)
    return len(lead) > _MAX_TITLE_LINES and not any(map(_MD_INNER_LINE.match, lead))


def _is_md_fragment(text: str, named_md: bool) -> bool:
    """Whether ``.md`` text is an excerpt, as opposed to a whole file that may have syntax errors.

    An excerpt has an incomplete form at its start or end. In search output without line numbers,
    most forms are incomplete. A file named ``*.md`` counts as whole unless it starts inside a form,
    so that its syntax errors are reported.
    """
    if _MD_INNER_LINE.match(text.lstrip("\n")) and _lines_before_first_form(text):
        return True
    if named_md:
        return False
    if not MD_FORM.search(text) or re.search(r"^--$", text, re.MULTILINE):
        return True
    if any(map(_MD_INNER_LINE.match, _lines_before_first_form(text))):
        return True
    pieces = _MD_FORM_AT_MARGIN.split(text)
    unfinished = [
        not (_is_finished(piece) or _is_finished(_from_last_form(piece)))
        for piece in pieces[1:] or pieces
    ]
    only_last_is_unfinished = unfinished[-1] and not any(unfinished[:-1])
    return only_last_is_unfinished or unfinished.count(True) > len(unfinished) / 2


def _non_blank_lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]


def _lines_before_first_form(text: str) -> list[str]:
    form = MD_FORM.search(text)
    return _non_blank_lines(_MD_COMMENT.sub("", text[: form.start()] if form else text))


def _from_last_form(text: str) -> str:
    """The text from the start of its last form, even if pasting put that on a comment's line."""
    return text[max((form.start() for form in MD_FORM.finditer(text)), default=0) :]


def _is_finished(form: str) -> bool:
    """Whether every parenthesis, string and C block is closed."""
    parentheses = braces = 0
    closer = None
    for mark in _MD_PUNCTUATION.findall(form):
        if closer:
            closer = None if mark == closer else closer
        elif mark in "{}":
            braces += 1 if mark == "{" else -1
        elif braces > 0:
            continue
        elif mark in '";':
            closer = '"' if mark == '"' else "\n"
        elif mark in "()":
            parentheses += 1 if mark == "(" else -1
    return parentheses <= 0 and braces <= 0 and closer != '"'
