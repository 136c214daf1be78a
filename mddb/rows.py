"""The classes of what `mddb.Database` returns, for use in type annotations."""

from mddb.audit import FindingRow
from mddb.audit.registry import RuleRow
from mddb.diff.changes import ChangeRow
from mddb.draft import Draft, DraftRow
from mddb.loading.results import Ingested
from mddb.patching.patch import Patch, PatchRow
from mddb.questions.analyze.rows import Analysis, LineRow, LoopRow
from mddb.questions.check.verdicts import CheckRow, Comparison
from mddb.questions.hazard import HazardRow
from mddb.questions.latency import LatencyRow
from mddb.questions.listings.classes import ItineraryRow, ReservationRow
from mddb.questions.listings.instructions import (
    InstructionRow,
    OperandRow,
    OperandTypeRow,
    PatternRow,
)
from mddb.questions.listings.sources import CpuRow, SourceRow, TuningRow, UnitRow
from mddb.questions.pair_latency import BypassRow, PairLatencyRow
from mddb.questions.simulate import IssueRow
from mddb.questions.summary import SummaryRow
from mddb.report import Report
from mddb.retiming import CheckPatch

__all__ = [
    "Analysis",
    "BypassRow",
    "ChangeRow",
    "CheckPatch",
    "CheckRow",
    "Comparison",
    "CpuRow",
    "Draft",
    "DraftRow",
    "FindingRow",
    "HazardRow",
    "Ingested",
    "InstructionRow",
    "IssueRow",
    "ItineraryRow",
    "LatencyRow",
    "LineRow",
    "LoopRow",
    "OperandRow",
    "OperandTypeRow",
    "PairLatencyRow",
    "Patch",
    "PatchRow",
    "PatternRow",
    "Report",
    "ReservationRow",
    "RuleRow",
    "SourceRow",
    "SummaryRow",
    "TuningRow",
    "UnitRow",
]
