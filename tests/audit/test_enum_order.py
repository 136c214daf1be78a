"""An attribute whose values are not in the order of the C enum that it is cast from."""

import pytest

from tests.audit.small_ports import findings, related, with_c

TUNE = '(define_attr "tune" "small,big" (const (symbol_ref "(enum attr_tune) toy_tune")))\n'


def found(tmp_path, members):
    c_text = f"enum processor {{ {members} }};\nextern enum processor toy_tune;\n"
    with with_c(tmp_path, TUNE, c_text) as database:
        return findings(database, "enum-order")


def test_two_members_in_the_other_order(tmp_path):
    [finding] = found(tmp_path, "PROCESSOR_BIG, PROCESSOR_SMALL")
    assert (finding.subject, finding.severity) == ("tune", "warning")
    assert related(finding) == ["PROCESSOR_BIG", "PROCESSOR_SMALL"]
    assert "GCC takes PROCESSOR_BIG for small" in finding.message


@pytest.mark.parametrize(
    "members", ["PROCESSOR_SMALL, PROCESSOR_BIG, PROCESSOR_max", "PROCESSOR_LITTLE, PROCESSOR_BIG"]
)
def test_more_members_or_other_names(tmp_path, members):
    assert found(tmp_path, members) == []
