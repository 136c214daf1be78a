"""Reads an excerpt: the output of a search such as grep, or a fragment of a description.

Only facts that the text shows are recorded. Anything else is left unknown.
"""

from collections import defaultdict
from pathlib import PurePath

from mddb.description.source import Description
from mddb.errors import InputError
from mddb.ingest import hit_lists, languages
from mddb.ingest.hit_lists import Passage
from mddb.ingest.job import Job
from mddb.ingest.text import read_text, tidy
from mddb.relations import group_by

_SUFFIXES: dict[str, languages.Language | None] = {
    ".md": "md",
    ".td": "td",
    ".inc": "instr-info",
    **dict.fromkeys((".c", ".cc", ".cpp", ".h", ".def", ".ll", ".mir", ".rst", ".texi")),
}
# The index of the first field of `Description` that holds entities. All later fields do too.
_FIRST_RECORDS = Description._fields.index("skipped") + 1
_Files = dict[languages.Language | None, list[list[Passage]]]


def read(job: Job) -> Description:
    """Read an excerpt as a partial source. Raise an InputError if it has no readable definition."""
    name = job.path.name
    text, file = read_text(job.path, name)
    hit_list = hit_lists.read_hit_list(tidy(text), name)
    passages = hit_list.passages
    language = languages.language_of(hit_list.text)
    empty = Description(languages.compiler_of(language), "excerpt", True, None, (file,))
    files = _by_language(passages, language)
    if empty.compiler == "gcc":
        from mddb.ingest.excerpt import md

        description = md.read([passage for file in files["md"] for passage in file], empty)
    else:
        description = _read_llvm(files, hit_list.keeps_indentation, empty)
    skipped = [
        *(line for passage in passages for line in passage.not_understood()),
        *hit_list.other_lines,
    ]
    total = sum(bool(line.strip()) for passage in passages for line in passage.lines)
    total += len(hit_list.other_lines)
    if not any(description[_FIRST_RECORDS:]):
        message = (
            f"none of its {total} lines holds a definition that can be read on its own; "
            "search with more context (grep -n -C5), or ingest the whole file"
        )
        raise InputError(str(job.path), None, message)
    summary = f"{total - len(skipped)} of {total} lines understood"
    return description._replace(warnings=(summary, *description.warnings), skipped=skipped)


def _by_language(passages: list[Passage], default: languages.Language | None) -> _Files:
    """The passages of each file, grouped by the file's language."""
    sections = group_by(passages, lambda passage: passage.section)
    files: _Files = defaultdict(list)
    for section in sections.values():
        suffix = PurePath(section[0].file or "").suffix.lower()
        detected = languages.language_of("\n".join(passage.text for passage in section))
        files[_SUFFIXES.get(suffix, detected or default)].append(section)
    return files


def _read_llvm(files: _Files, keeps_indentation: bool, empty: Description) -> Description:
    from mddb.ingest.excerpt import td
    from mddb.ingest.excerpt.llvm_records import LlvmRecords, read_generated

    records = LlvmRecords()
    for file in files["instr-info"]:
        read_generated(file, records)
    for file in files["td"]:
        td.read(file, keeps_indentation, records)
    return records.added_to(empty)
