"""The built-in oracles. They are registered by entry point, as any package's would be."""

from loopwalk_oracles.agreement import agreement
from loopwalk_oracles.contracts import (
    contract_conflict,
    exit_contract,
    json_contract,
    soft_error_exit_zero,
    untyped_success,
)
from loopwalk_oracles.crashes import crash
from loopwalk_oracles.expectation import expectation
from loopwalk_oracles.hygiene import left_running, stray_write, value_hygiene
from loopwalk_oracles.progress import monotonic_progress, routing_validity
from loopwalk_oracles.repeats import determinism, read_only_idempotence, write_idempotence
from loopwalk_oracles.resilience import fresh_checkout, interrupt_safety, lost_update
from loopwalk_oracles.round_trip import round_trip
from loopwalk_oracles.twins import equivalence, silent_damage
from loopwalk_oracles.writes import collateral, honest_outcome

__all__ = [
    "agreement",
    "collateral",
    "contract_conflict",
    "crash",
    "determinism",
    "equivalence",
    "exit_contract",
    "expectation",
    "fresh_checkout",
    "honest_outcome",
    "interrupt_safety",
    "json_contract",
    "left_running",
    "lost_update",
    "monotonic_progress",
    "read_only_idempotence",
    "round_trip",
    "routing_validity",
    "silent_damage",
    "soft_error_exit_zero",
    "stray_write",
    "untyped_success",
    "value_hygiene",
    "write_idempotence",
]
