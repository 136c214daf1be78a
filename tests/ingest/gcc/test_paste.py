import re

import pytest

from mddb.errors import InputError
from tests.ingest.gcc.descriptions import TERN, names, pairs, read_lone

CLEAN = (TERN / "tern1.md").read_text()


def curly(text):
    return re.sub(r'"([^"]*)"', "\u201c\\1\u201d", text)


def joined(text):
    """As a web page shows it: each paragraph is one line."""
    return "\n".join(" ".join(paragraph.split()) for paragraph in text.split("\n\n"))


def facts(description):
    timings = [(t.sched_class, t.latency, t.alternatives) for t in description.timings]
    return timings, [each.condition for each in description.classes], pairs(description)


@pytest.mark.parametrize(
    ("text", "repair"),
    [
        (curly(CLEAN), "curly quotes"),
        (CLEAN.replace(" ", "\u00a0"), "non-breaking spaces"),
        (CLEAN.replace(", tern1_", ",\u00a0tern1_"), "non-breaking spaces"),
        (CLEAN.replace("tern1_mem", "tern1_\u200bmem"), "invisible characters"),
        (f"tern1.md (at main)\n{CLEAN}", "a title line"),
        (f"```lisp\n{CLEAN}```\n", "a Markdown fence"),
        (f"# The core\n\n```\n{CLEAN}```", "a title line, a Markdown fence"),
        (
            curly(joined(f";; One ;; two\n\n{CLEAN}")),
            "forms caught in a comment by joined lines (2)",
        ),
    ],
    ids=lambda value: value[:25],
)
def test_a_paste_gives_the_same_as_the_clean_file(tmp_path, text, repair):
    pasted = read_lone(tmp_path, text)
    assert facts(pasted) == facts(read_lone(tmp_path, CLEAN))
    assert repair in pasted.warnings[0]


def test_repairs_keep_line_numbers(tmp_path):
    text = 'Title\n;; the units (define_cpu_unit "a,\nb")\n(define_cpu_unit "c")'
    assert [unit.place.line for unit in read_lone(tmp_path, text).units] == [2, 2, 4]


COMMENTED_OUT = """;; Not yet: (define_cpu_unit "x")
;; (define_cpu_unit "y"
;;    "later")
(define_cpu_unit "a")
"""


@pytest.mark.parametrize("damage", [str, curly])
def test_a_commented_out_form_stays_a_comment(tmp_path, damage):
    assert names(read_lone(tmp_path, damage(COMMENTED_OUT)).units) == ["a"]


def test_a_form_that_joined_lines_may_have_hidden_is_pointed_out(tmp_path):
    description = read_lone(tmp_path, '(define_cpu_unit "a")\n;; B ;; b (define_cpu_unit "b")')
    assert names(description.units) == ["a"]
    assert description.warnings[0].startswith("core.md:2: lines seem to have been joined")


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (" \n", "core.md: is empty"),
        ("Dear reader,\nthis is prose.", "core.md: is not a GCC machine description"),
        ('# Units\nWrite:\n```\n(define_cpu_unit "a")\n```\nDone.', "reads as Markdown or prose"),
        (';; (define_cpu_unit "a")', "core.md: holds only comments"),
        ('define_cpu_unit "a")\n(define_cpu_unit "b")', "core.md:1: unexpected `define_cpu_unit`"),
    ],
)
def test_other_text_is_refused_by_name(tmp_path, text, error):
    with pytest.raises(InputError, match=re.escape(error)):
        read_lone(tmp_path, text)
