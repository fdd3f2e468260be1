"""A gate's outcome in words, the same in every format."""

from evalstats.model.results import GateResult


def gate_outcome(gate: GateResult) -> str:
    said = "; ".join(filter(None, [gate.reason, gate.remark]))
    return said or f"the value is {gate.value:{',' if isinstance(gate.value, int) else '.4g'}}"


def gate_line(gate: GateResult) -> str:
    return f"{gate.expression}: {gate_outcome(gate)}"
