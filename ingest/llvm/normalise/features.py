"""Reads the SubtargetFeatures, each processor's features, and each instruction's requirement."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from mddb.conditions.c_tree import called
from mddb.conditions.logic import all_of, any_of, negate
from mddb.description.expr import ALWAYS, Condition
from mddb.description.features import CpuFeatures, Feature, has_feature
from mddb.description.instructions import Instruction
from mddb.description.scheduling import Processor, ProcessorAlias
from mddb.ingest.c_tests import parse_test
from mddb.ingest.llvm.normalise.patterns import Selection
from mddb.ingest.llvm.tablegen.records import Record, Records
from mddb.ingest.llvm.tablegen.values import Dag, Value
from mddb.targets import target_named

# The Subtarget fields of mode features, such as Thumb. The triple or an option sets a mode; the CPU
# does not.
_MODE_FIELD = re.compile(r"I[sn](?:\d+Bit|Thumb)(?:Mode)?|IsPPC64|IsPTR64bit|WavefrontSizeLog2")
_OPERATORS = {"all_of": all_of, "any_of": any_of}
_SUBTARGET_GETTER = re.compile(r"(?:Subtarget|HST|STI?)(?:->|\.)(\w+)")
_MENTIONS_SUBTARGET = re.compile(r"Subtarget|\b(?:HST|STI?)\b")
_UNSTATED = Condition("match_test", value="a feature that the description does not state")
_EVERY_FEATURE = "FeatureAll"  # for disassemblers; every AArch64 predicate accepts it


class FeatureReader:
    """Reads a target's features, and turns its Predicates into conditions on them."""

    def __init__(self, records: Records) -> None:
        self._records = records
        features = records.derived("SubtargetFeature")
        uses = Counter(feature.string("Name") for feature in features)
        # A feature whose Name is empty or not unique is known by its record's name.
        self._names = {
            feature.name: name if (name := feature.string("Name")) and uses[name] == 1 else None
            for feature in features
        }
        self._modes = {self._name(f.name) for f in features if _MODE_FIELD.fullmatch(_field(f))}
        self._getters: defaultdict[str, list[Condition]] = defaultdict(list)
        for feature in features:
            if getter := _getter(feature):
                self._getters[getter].append(has_feature(self._name(feature.name)))
        self._encodings = target_named(records.namespace).llvm_printing.encodings
        self._conditions: dict[str | None, Condition] = {}
        self._assembler_checks_features = any(
            self._states_feature(self._assembler_condition(predicate))
            for owner in {i.text("Predicates"): i for i in records.derived("Instruction")}.values()
            for predicate in owner.refs("Predicates") or ()
            if predicate.bit("AssemblerMatcherPredicate")
        )

    def features(self) -> list[Feature]:
        return [
            Feature(name, record.place, self._listed(record, "Implies"), name in self._modes)
            for record in self._records.derived("SubtargetFeature")
            for name in [self._name(record.name)]
        ]

    def cpu_features(self) -> list[CpuFeatures]:
        """The features that ``-mcpu`` enables for each processor. Skips ``-mtune``-only CPUs."""
        return [
            CpuFeatures(
                record.string("Name") or "",
                self._listed(record, "Features") + self._listed(record, "TuneFeatures"),
                record.place,
            )
            for record in self._records.derived("Processor")
            if not any("TuneProcessor" in class_name for class_name in record.classes)
        ]

    def with_requirements(
        self, instructions: Sequence[Instruction], selections: Iterable[Selection]
    ) -> list[Instruction]:
        """The instructions, each with the condition on features that it requires.

        An instruction whose Predicates name no feature may still need one, judging by its encoding
        or its selection patterns. Such an instruction is available on a CPU if one of its patterns
        applies to that CPU. On other CPUs it is at best unknown whether it is available.
        """
        by_name = {} if self._assembler_checks_features else self._of_patterns(selections)
        result = []
        for instruction in instructions:
            record = self._records[instruction.name]
            requirement = self._condition(record)
            if not instruction.generic and not self._states_feature(requirement):
                selected = list(by_name.get(instruction.name, {}).values())
                if encoding := self._of_encoding(record):
                    selected = [each for each in selected if self._states_feature(each)]
                if encoding or (selected and not instruction.features):
                    either = any_of([*selected, encoding or _UNSTATED])
                    requirement = all_of([requirement, either])
            result.append(instruction._replace(requirement=requirement))
        return result

    def _of_patterns(self, selections: Iterable[Selection]) -> dict[str, dict[int, Condition]]:
        """The conditions of the patterns that select each instruction, without duplicates.

        The result is ``{instruction name: {id(condition): condition}}``.
        """
        by_name: defaultdict[str, dict[int, Condition]] = defaultdict(dict)
        for selection in selections:
            condition = self._condition(selection.record)
            for name in selection.instructions:
                by_name[name][id(condition)] = condition
        return by_name

    def _of_encoding(self, instruction: Record) -> Condition | None:
        """The features that an instruction's encoding implies, according to `mddb.targets`."""
        for field, values in self._encodings.items():
            if (needed := values.get(instruction.text(field) or "")) is not None:
                known = [has_feature(name) for name in needed if name in self._names.values()]
                return all_of([any_of(known), _UNSTATED]) if known else _UNSTATED
        return None

    def _states_feature(self, condition: Condition) -> bool:
        if condition.op == "feature":
            return condition.name not in self._modes
        return any(map(self._states_feature, condition.args))

    def _condition(self, owner: Record) -> Condition:
        """The condition on features that a record's ``Predicates`` require.

        If the record has AssemblerPredicates, and the target uses those to test features, then the
        record's other predicates are ignored. They affect only instruction selection.
        """
        key = owner.text("Predicates")
        if key not in self._conditions:
            predicates = owner.refs("Predicates") or ()
            checked = [each for each in predicates if each.bit("AssemblerMatcherPredicate")]
            parts = list(map(self._assembler_condition, checked))
            if not (checked and self._assembler_checks_features):
                parts += (self._cpp_condition(each) for each in predicates if each not in checked)
            self._conditions[key] = all_of(parts)
        return self._conditions[key]

    def _assembler_condition(self, predicate: Record) -> Condition:
        def convert(value: Value) -> Condition:
            if isinstance(value, str) and value in self._names:
                return has_feature(self._name(value))
            if isinstance(value, Dag) and value.operator in _OPERATORS:
                args = [arg for arg in value.args if arg != _EVERY_FEATURE] or value.args
                return _OPERATORS[value.operator](map(convert, args))
            if isinstance(value, Dag) and value.operator == "not" and len(value.args) == 1:
                return negate(convert(value.args[0]))
            return Condition("match_test", predicate.name, predicate.string("CondString"))

        return convert(predicate.dag("AssemblerCondDag"))

    def _cpp_condition(self, predicate: Record) -> Condition:
        test = parse_test(predicate.string("CondString") or "")
        return self._needed_for(test, predicate.name, True)

    def _needed_for(self, test: Condition, label: str, wanted: bool) -> Condition:
        """The condition on a CPU's features under which a C++ test can have the value ``wanted``.

        A test that a feature is absent requires nothing: a CPU with AVX still has ``addps``. Nor
        does a test of the function, the options or the operating system.
        """
        if test.op == "not":
            return self._needed_for(test.args[0], label, not wanted)
        if test.op in ("and", "ior"):
            combine = all_of if (test.op == "and") == wanted else any_of
            return combine(self._needed_for(part, label, wanted) for part in test.args)
        getter = _SUBTARGET_GETTER.fullmatch(called(test) or "") if len(test.args) == 1 else None
        if getter and (not wanted or getter[1].startswith("isTarget")):
            return ALWAYS
        if getter and getter[1] in self._getters:
            return any_of(self._getters[getter[1]])
        if _MENTIONS_SUBTARGET.search(test.value or ""):
            return Condition("match_test", label, test.value if wanted else f"!({test.value})")
        return ALWAYS

    def _name(self, record_name: str) -> str:
        return self._names[record_name] or record_name

    def _listed(self, record: Record, field: str) -> tuple[str, ...]:
        return tuple(self._name(name) for name in record.names(field) or () if name in self._names)


def read_processor_aliases(
    records: Records, processors: Iterable[Processor]
) -> list[ProcessorAlias]:
    known = {processor.name for processor in processors}
    aliases = {
        name: ProcessorAlias(name, target, record.place)
        for record in records.derived("ProcessorAlias")
        for name, target in [(record.string("Name"), record.string("Alias"))]
        if name and target and target in known and name not in known
    }
    return sorted(aliases.values())


def _field(feature: Record) -> str:
    # FieldName was called Attribute up to LLVM 16.
    return feature.string("FieldName") or feature.string("Attribute") or ""


def _getter(feature: Record) -> str | None:
    """The name of a feature's Subtarget getter, such as ``hasCX8`` or ``hasSSE2``."""
    field, value = _field(feature), feature.string("Value")
    if value == "true":
        return field[:1].lower() + field[1:]
    return None if value == "false" else f"has{value}"
