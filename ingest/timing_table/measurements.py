"""Reads the YAML output of llvm-exegesis and WINIC.

Both tools measure instructions on hardware, and name them by LLVM opcode.
"""

import re
from collections import Counter

from mddb.description.timing_table import (
    Expected,
    Field,
    SnippetLine,
    TableEntry,
    TimingTable,
    Tolerance,
)
from mddb.ingest.timing_table.cells import (
    ENTRIES,
    MEASURED,
    between,
    check_count,
    cycles_in,
    passed_over,
)
from mddb.ingest.timing_table.yaml_tree import YamlNode, documents

# 0.1 is the default of llvm-exegesis's --analysis-inconsistency-epsilon. The share allows for
# noise, which grows with the number of cycles.
_EXEGESIS_TOLERANCE = Tolerance(cycles=0.1, share=0.02)

_FIELDS: dict[str, Field] = {"latency": "latency", "inverse_throughput": "throughput"}
_INTEGER = re.compile(r"i_0x([0-9a-fA-F]{1,16})")
_BENCHMARK = re.compile(r"^mode: +(?:latency|inverse_throughput)", re.MULTILINE)
_NO_REGISTER = "%noreg"


def read_exegesis(text: str, path: str) -> TimingTable:
    """Reads llvm-exegesis's results, as its BenchmarkResult.cpp writes them."""
    check_count(_BENCHMARK.finditer(text), path)
    entries: list[TableEntry] = []
    cpus: dict[str, None] = {}
    skipped: Counter[str] = Counter()
    for result in documents(_only_documents(text), path):
        field = _FIELDS.get(result.get("mode").text)
        if result.get("error").text or not result.get("measurements").items:
            skipped["that failed or measured nothing"] += 1
        elif field is None:
            skipped["of neither latency nor inverse throughput"] += 1
        else:
            entries.append(_benchmark(result, field))
            cpus[result.get("cpu_name").text] = None
        ENTRIES.check(len(entries), result.place)
    notes = [x for why, count in skipped.items() for x in passed_over(count, "benchmark", why)]
    return TimingTable(path, entries, notes, _EXEGESIS_TOLERANCE, "llvm", tuple(filter(None, cpus)))


def _only_documents(text: str) -> str:
    """The text, with the log messages between its YAML documents replaced by blank lines."""
    lines = text.split("\n")
    inside = not any(line.rstrip() == "---" for line in lines)
    for index, line in enumerate(lines):
        inside = inside or line.rstrip() == "---" or line.startswith("mode:")
        lines[index] = line if inside else ""
        inside = inside and line.rstrip() != "..."
    return "\n".join(lines)


def _benchmark(result: YamlNode, field: Field) -> TableEntry:
    written = result.get("key").get("instructions").items
    snippet = tuple(map(_snippet_line, written))
    if not snippet:
        raise result.error("the benchmark has no instructions")
    value = result.get("measurements").items[0].get("value")
    cycles = cycles_in(value.text, value.place)
    if len({line.opcode for line in snippet}) == 1:
        written, snippet = written[:1], snippet[:1]
    else:  # the value is a mean over different instructions, so only their total is known
        cycles = round(cycles * len(snippet), 6)
    text = "; ".join(line.text for line in written)
    return TableEntry(result.line, text, (between(field, cycles, cycles),), snippet=snippet)


def _snippet_line(written: YamlNode) -> SnippetLine:
    opcode, *operands = written.text.split() or [""]
    return SnippetLine(opcode, tuple(map(_operand, operands)))


def _operand(word: str) -> str | int | None:
    if number := _INTEGER.fullmatch(word):
        return int.from_bytes(int(number[1], 16).to_bytes(8), signed=True)
    if word == "INVALID" or word.startswith(("f_", "i_")):
        return None
    return "" if word == _NO_REGISTER else word


_INSTRUCTION = re.compile(r"^[- ] +llvmName:", re.MULTILINE)


def read_winic(text: str, path: str) -> TimingTable:
    """Reads WINIC's measurements, as its IOSystem.cpp writes them."""
    check_count(_INSTRUCTION.finditer(text), path)
    entries = []
    unmeasured = 0
    for document in documents(text, path):
        ENTRIES.check(len(document.items), document.place)
        for node in document.items:
            opcode = node.get("llvmName").text
            if not opcode:
                raise node.error("the instruction has no llvmName")
            if figures := tuple(filter(None, [_latency(node), _throughput(node)])):
                name = node.get("name").text or opcode
                entries.append(TableEntry(node.line, name, figures, opcode=opcode))
            else:
                unmeasured += 1
    notes = passed_over(unmeasured, "instruction", "that WINIC did not measure")
    return TimingTable(path, entries, notes, MEASURED, "llvm")


def _cycles(nodes: list[YamlNode], key: str) -> list[float]:
    values = (node.get(key) for node in nodes)
    return [cycles_in(value.text, value.place) for value in values if value.text]


def _latency(node: YamlNode) -> Expected | None:
    """The latency of the slowest pair of operands that was measured."""
    pairs = node.get("operandLatencies").items
    measured = _cycles(pairs, "latencyMax")
    most = _cycles([node], "latency") or measured
    if not most:
        return None
    # WINIC sets `latency` to the greatest latencyMax. If it differs, it was corrected by hand.
    least = _cycles(pairs, "latencyMin") if max(most) == max(measured, default=None) else []
    latency = between("latency", max(least or most), max(most))
    return latency._replace(chained=len(measured) < len(pairs))


def _throughput(node: YamlNode) -> Expected | None:
    """The measured throughput; None if the measurement failed, which WINIC writes as 0."""
    least = _cycles([node], "throughput") or _cycles([node], "throughputMin")
    bounded = least == _cycles([node], "throughputMin")
    ends = least + _cycles([node], "throughputMax") if bounded else least
    return between("throughput", min(ends), max(ends)) if ends and max(ends) > 0 else None
