import pytest

from mddb.ingest.gcc.normalise.templates import mnemonics, outputs


@pytest.mark.parametrize(
    ("asm", "expected"),
    [
        (r"ADD.W\t%0,%1", ("add.w",)),
        (r"ldr%?b\t%0", ("ldrb",)),
        (r"add{l}\t{%1, %0|%0, %1}", ("add", "addl")),
        ("{cltd|cdq}", ("cltd", "cdq")),
        (r"%vmovd\t%0", ("movd",)),
        (r"%|%.\tmpy\t%0", ("mpy",)),
        (r"1: b%C0\t%1\n\tnop", ("b",)),
        ("%0 = %1 + %2;", ()),
        (r"f<op>\t%0", ()),
        ("#", ()),
    ],
)
def test_mnemonics(asm, expected):
    assert mnemonics(asm) == expected


def test_c_code_gives_the_literals_that_it_returns():
    code = r'*{ note ("no"); if (a) return b ? "inc\t%0" : "dec\t%0"; return other ("x"); }'
    assert outputs(code, 2) == [(None, ("inc", "dec"))] * 2


def test_a_switch_on_the_alternative_tells_them_apart():
    code = """*switch (which_alternative) {
      case 0: case 2: return "mov %0";
      case 1: if (far) return "ldx %0"; return "ld %0";
      default: return "st %0"; }"""
    found = [output.mnemonics for output in outputs(code, 4)]
    assert found == [("mov",), ("ldx", "ld"), ("mov",), ("st",)]
