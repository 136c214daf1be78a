"""The issue rate's `switch` omits a CPU, but has a case for another CPU with the same model.

The hook behind `TARGET_SCHED_ISSUE_RATE` usually ends in `default: return 1`. A new `-mtune` name
that borrows an older CPU's automaton, and gets no case, is scheduled as if it issued one insn a
cycle. CPUs that share a model share a finding. A model is exempt if it is empty, or if all its
CPUs get the default.

Faulty, where `wren2` is scheduled with the model of `wren`:

    switch (toy_tune) { case TUNE_WREN: return 4; default: return 1; }

Fine: the same with `case TUNE_WREN2:` beside `case TUNE_WREN:`.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from mddb.audit.finding import Finding, FindingCase, Related, grouped
from mddb.audit.gcc_port import AuditedPort
from mddb.catalog.c_code import hooks, issue_rate
from mddb.description.port_code import IssueRate
from mddb.names import some

SEVERITY = "warning"


def check_gcc(port: AuditedPort) -> Iterator[Finding]:
    defaults = {each.place for each in hooks(port.db, port.source, "default_issue_rate")}
    for key, model in port.models.items() if defaults else ():
        rates = [issue_rate(port.db, port.source, cpu) for cpu in port.selectors(key)]
        widest = max(filter(None, rates), key=lambda each: each.rate, default=None)
        if widest is None or key in port.empty_models:
            continue
        lower = (each for each in rates if each and each.rate < widest.rate)
        if left := [FindingCase(r.cpu, r, [key]) for r in lower if r.place in defaults]:
            yield grouped(left, partial(_finding, model.name, widest))


def _finding(model: str, widest: IssueRate, rates: Sequence[IssueRate]) -> Finding:
    default = rates[0]
    message = (
        f"The issue rate of {some(each.cpu for each in rates)} falls to the default of"
        f" {default.rate}, although {widest.cpu} gets {widest.rate} on the same model, {model}."
        " GCC never puts more insns than that in one cycle."
    )
    related = [Related(widest.cpu, widest.place), *(Related(x.cpu, None) for x in rates)]
    return Finding(f"issue rate on {model}", message, default.place, related=related)
