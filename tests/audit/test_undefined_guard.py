"""Bypass guards that the port's C lacks."""

from tests.audit.small_ports import HEAD, findings, reservation, with_c

RULE = "undefined-guard"


def port(*guards):
    bypasses = (f'(define_bypass 1 "div" "div" "{name}")\n' for name in guards)
    return HEAD + reservation("div", type="div") + "".join(bypasses)


def test_only_the_mistyped_guard_is_reported(tmp_path):
    text = port("toy_early_p", "toy_erly_p", "store_data_bypass_p")
    with with_c(tmp_path, text, "bool toy_early_p (rtx a, rtx b) { return a != b; }\n") as database:
        [found] = findings(database, RULE)
    assert (found.subject, found.severity) == ("toy_erly_p", "error")
    assert "did you mean toy_early_p" in found.message


def test_nothing_is_said_without_the_c(described):
    assert findings(described(port("toy_erly_p")), RULE) == []
