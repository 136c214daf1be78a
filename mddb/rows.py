"""The classes of what `mddb.Database` returns, for use in type annotations."""

from mddb.audit.registry import RuleRow
from mddb.audit.run import FindingRow
from mddb.diff.changes import ChangeRow
from mddb.engine.issue.hazard import HazardRow
from mddb.engine.issue.simulate import IssueRow
from mddb.engine.latency.alone import LatencyRow
from mddb.engine.latency.bypass import BypassRow
from mddb.engine.latency.paired import PairLatencyRow
from mddb.engine.listings.cpus import CpuRow
from mddb.engine.listings.instructions import InstructionRow
from mddb.engine.listings.itineraries import ItineraryRow
from mddb.engine.listings.operand_types import OperandTypeRow
from mddb.engine.listings.operands import OperandRow
from mddb.engine.listings.patterns import PatternRow
from mddb.engine.listings.reservations import ReservationRow
from mddb.engine.listings.sources import SourceRow
from mddb.engine.listings.units import UnitRow
from mddb.engine.summary import SummaryRow
from mddb.loading.results import Ingested
from mddb.report.run import Report

__all__ = [
    "BypassRow",
    "ChangeRow",
    "CpuRow",
    "FindingRow",
    "HazardRow",
    "Ingested",
    "InstructionRow",
    "IssueRow",
    "ItineraryRow",
    "LatencyRow",
    "OperandRow",
    "OperandTypeRow",
    "PairLatencyRow",
    "PatternRow",
    "Report",
    "ReservationRow",
    "RuleRow",
    "SourceRow",
    "SummaryRow",
    "UnitRow",
]
