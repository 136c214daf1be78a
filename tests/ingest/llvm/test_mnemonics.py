import pytest

from mddb.ingest.llvm.normalise.mnemonics import mnemonics


@pytest.mark.parametrize(
    ("asm", "wanted"),
    [
        ("MADD\t$a, $b", ("madd",)),
        ("fadd.s $a", ("fadd.s",)),
        ("add{l}\t{$b, $a|$a, $b}", ("add", "addl")),
        ("{cltq|cdqe}", ("cdqe", "cltq")),
        ("add{\t$d.8b, $n.8b|.8b\t$d, $n}", ("add", "add.8b")),
        ("vadd${p}.i16\t$d", ("vadd", "vadd.i16")),
        ("add. $d", ("add.",)),
        ("bdnz+ $to", ("bdnz+",)),
        ("cmov${cond}{l}\t$a", ("cmov", "cmovl")),
        ("b.$cond\t$to", ("b",)),
        ("$Rd = add($Rs,$Rt)", ("add",)),
        ("if (!$P.new) $Rd.h += cmp.eq($Rs)", ("cmp.eq",)),
        ("memw($Rs+#$I) = $Rt", ("memw",)),
        ("if ($P) jump:t $to", ("jump",)),
        ("$Rd = $Rs", ()),
        ("#PSEUDO $a", ()),
    ],
)
def test_mnemonics(asm, wanted):
    assert mnemonics(asm) == wanted
