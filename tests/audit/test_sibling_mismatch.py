"""Overrides that miss one of a family, added to the LLVM example."""

from tests.audit.small_ports import edited_tern, findings, related

RULE = "sibling-mismatch"
ANCHOR = "def : InstRW<[WriteALU], (instrs COPY)>;"


def slowed(tmp_path, regex, *edits):
    line = f'def : InstRW<[WriteMul], (instregex "{regex}")>;'
    return edited_tern(tmp_path, RULE, ("TernSched2.td", ANCHOR, line), *edits)


def test_the_example_is_clean(both_terns):
    assert findings(both_terns, RULE) == []


def test_a_mistyped_branch_is_one_finding(tmp_path):
    [found] = slowed(tmp_path, "^(ADD|AND|XRO)ri$")
    assert (found.severity, related(found)) == ("warning", ["XORri"])
    assert found.subject == '"^(ADD|AND|XRO)ri$" on Tern2Model'
    assert found.where.endswith("TernSched2.td:66")


def test_the_whole_family(tmp_path):
    assert slowed(tmp_path, "^(ADD|AND|XOR)ri$") == []


def test_a_branch_that_is_only_too_wide(tmp_path):
    [found] = slowed(tmp_path, "^(ADD|AND|XOR|SUB)ri$")
    assert (found.severity, 'by way of "SUB"' in found.message) == ("note", True)


def test_an_expression_that_matches_nothing(tmp_path):
    [found] = slowed(tmp_path, "^NAND")
    assert found.severity == "error"


def test_one_left_out(tmp_path):
    [found] = slowed(tmp_path, "^(ADD|AND)ri$")
    assert (found.subject, found.severity) == ("XORri on Tern2Model", "note")
    assert related(found) == ["XORri", "ADDri", "ANDri"]


def test_a_namesake_that_another_model_treats_alike(tmp_path):
    shifts = "".join(f'def ROT{n} : Shift<"rot", null_frag>;' for n in (8, 16, 32))
    model = """
    def Other : SchedMachineModel { let CompleteModel = false; }
    let SchedModel = Other in {
      def OtherRotate : SchedWriteRes<[]>;
      def : InstRW<[OtherRotate], (instregex "ROT")>;
    }
    def : ProcessorModel<"other", Other, []>;
    def TernInstrInfo"""
    edits = ("TernInstrInfo.td", "// Memory.", shifts), ("Tern.td", "def TernInstrInfo", model)
    [found] = slowed(tmp_path, "^ROT(8|16)$", *edits)
    assert (found.subject, found.severity) == ("ROT32 on Tern2Model", "warning")
    assert found.message.endswith("with its own [WriteShift] (latency 2).")
