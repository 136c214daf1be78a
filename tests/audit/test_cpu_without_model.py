from tests.audit.small_ports import HEAD, edited_tern, findings, real_port, related, reservation

RULE = "cpu-without-model"
BIG = reservation("big_any", cpu="big")


def test_a_value_that_no_reservation_tests(described):
    [found] = findings(described(HEAD + BIG), RULE)
    assert (found.subject, found.cpus, found.severity) == ("small", ["small"], "note")


def test_a_fallback_is_a_model(described):
    assert findings(described(HEAD + BIG + reservation("any", type="alu,div")), RULE) == []


def test_one_reservation_for_a_rare_type_is_no_fallback(described):
    [found] = findings(described(HEAD + BIG + reservation("rare", type="store")), RULE)
    assert found.subject == "small"


def test_a_port_that_models_nothing_is_left_alone(described):
    assert findings(described(HEAD), RULE) == []


def test_an_llvm_processor(tmp_path):
    extra = 'def : ProcessorModel<"tern3", NoSchedModel, []>;\ndef TernInstrInfo'
    [found] = edited_tern(tmp_path, RULE, ("Tern.td", "def TernInstrInfo", extra))
    assert (found.subject, found.cpus, found.severity) == ("tern3", ["tern3"], "note")


def test_the_examples_have_none(both_terns):
    assert findings(both_terns, RULE) == []


def test_a_borrowed_value_is_a_warning_and_an_own_one_a_note(real):
    found = real_port(real, "aarch64", RULE)
    assert {key: each.severity for key, each in found.items()} == {
        "cortex-a510": "warning",
        "a64fx": "note",
    }
    assert found["cortex-a510"].where == "gcc/config/aarch64/aarch64-cores.def:166"
    assert related(found["cortex-a510"]) == ["cortex-a510", "cortex-a55", "cortexa55"]
