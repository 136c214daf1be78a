"""A machine model as llvm-mca reads it, which differs from the code generator in two rules."""

from mddb.answer import Step
from mddb.names import counted
from mddb.timing.llvm.machine import MachineModel
from mddb.timing.llvm.sched_model import Trace
from mddb.timing.model import DepCost, InsnCost, OperandPair, Scheduled


class McaModel(MachineModel):
    def instr_latency(self, scheduled: Scheduled, trace: Trace) -> InsnCost:
        """With MCSchedModel::getForwardingDelayCycles: an input that is always needed early."""
        cost = super().instr_latency(scheduled, trace)
        schedule = scheduled.outcome.schedule
        advances = (read.advance for read in schedule.reads.values()) if schedule else ()
        delays = [each for each in advances if each and each.cycles < 0 and not each.addends]
        if not delays or cost.latency is None:
            return cost
        longest = min(delays, key=lambda each: each.cycles)
        if trace is not None:
            early = counted(-longest.cycles, "cycle")
            text = f"an input is needed {early} early, which llvm-mca adds to the latency"
            trace.append(Step(text, longest.where, "result"))
        return cost._replace(latency=cost.latency - longest.cycles)

    def operand_latency(
        self, producer: Scheduled, consumer: Scheduled, operands: OperandPair, trace: Trace = None
    ) -> DepCost:
        """As InstrBuilder::populateWrites: a def without a write is as slow as the instruction."""
        defined, _ = operands
        schedule = producer.outcome.schedule
        slowest = schedule.slowest if schedule else None
        if schedule and slowest and defined.position not in schedule.writes:
            if trace is not None:
                text = f"{defined} has no write; llvm-mca takes the slowest, the compiler a default"
                trace.append(Step(text, None, "operand"))
            # It is in no read's ValidWrites.
            leaves = tuple(leaf._replace(class_id=None) for leaf in slowest.leaves)
            writes = {**schedule.writes, defined.position: slowest._replace(leaves=leaves)}
            outcome = producer.outcome._replace(schedule=schedule._replace(writes=writes))
            producer = producer._replace(outcome=outcome)
        return super().operand_latency(producer, consumer, operands, trace)
