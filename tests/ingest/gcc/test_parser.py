import pytest

from mddb.description.rtx import BareWord
from mddb.errors import InputError
from mddb.ingest.gcc.limits import MAX_NESTING
from mddb.ingest.gcc.read.parser import DirectiveReader, parse


def args_of(text):
    (form,) = parse(text, "t.md")
    return form.rtx.args


def test_comments_count_only_between_tokens():
    text = '; (define_automaton "no")\n/* ( */ (define_bypass 1;x "a;b" /* c */ "/*d*/")'
    assert args_of(text) == ("1;x", "a;b", "/*d*/", "")


def test_escapes():
    assert args_of(r'(include "a\;b\"c\\d\te' + '\\\nf")') == (r'a\n\tb"c\d\tef',)


def test_a_braced_template_gets_a_star_and_other_blocks_do_not():
    args = args_of('(define_insn "n" [(pc)] { return 1; } { if (x) { return "a"; } })')
    assert args[2:] == ("{ return 1; }", '*{ if (x) { return "a"; } }', ())


def test_a_string_may_stand_in_parentheses():
    assert args_of('(include ("x.md"))') == ("x.md",)


def test_punctuation_inside_angle_brackets_belongs_to_the_word():
    (node,) = args_of('(define_expand "" [(reg:<GPR:half> <N:number>)])')[1]
    assert (node.mode, node.args, type(node.args[0])) == ("<GPR:half>", ("<N:number>",), BareWord)


def test_lines_of_forms_and_arguments():
    (form,) = parse('\n(define_insn_reservation "a\nb" 1\n (pc)\n\n "u")', "t.md")
    assert (form.rtx.line, form.arg_lines) == (2, (2, 3, 4, 6))


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('\n(define_automaton "a)\n', "2: this string is never closed"),
        ('(include "a)\n\n(define_automaton "b")', "1: this string runs into the next form"),
        ('(define_insn "" [(pc)] ""\n{ {\n})', "2: this `{` is never closed"),
        ("\n/* open", "2: this comment is never closed"),
        ('(include "a"\n(include "b")', "1: this `(include` is not closed before the `include` on"),
        ('\n(include "a"\n', "2: this `(include` is not closed by the end of the file"),
        ('(include "a"))', "1: unexpected `)` outside any form"),
        ('(define_insn "" [(pc)\n)', "2: `)` closes the `[` of line 1"),
        (
            '(define_bypas 1 "a" "b")',
            "1: `define_bypas` is not a directive; did you mean `define_b",
        ),
        ('(define_bypass "1" "a" "b")', "1: argument 1 of `define_bypass` must be a number"),
        ('(define_automaton "a" "b")', "1: `define_automaton` takes 1 arguments, not 2"),
        ('(define_insn_reservation "a" 1)', "1: `define_insn_reservation` lacks argument 3"),
        ('(define_insn "" [] "" "")', "1: a vector must have at least one element"),
        ("(define_mode_iterator M [\u201cSI\u201d])", "1: unexpected left double quotation mark"),
        ('(define_cpu_unit "a,\u00a0b")', "1: unexpected no-break space (U+00A0)"),
        (
            "(define_delay " + "(not " * 5000,
            f"1: there are more levels of nesting than the limit of {MAX_NESTING.most}",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_malformed_text_is_refused_with_its_line(text, error):
    with pytest.raises(InputError) as raised:
        parse(text, "t.md")
    assert str(raised.value).startswith(f"t.md:{error}")


def test_an_unfinished_form_keeps_its_finished_arguments():
    parser = DirectiveReader(
        '(define_insn_reservation "r" 3 (and (eq_attr "a" "b")', "t.md", first_line=7
    )
    with pytest.raises(InputError):
        list(parser.forms())
    form = parser.unfinished()
    assert (form.rtx.args, form.place.line, form.truncated) == (("r", "3", None, None), 7, True)
