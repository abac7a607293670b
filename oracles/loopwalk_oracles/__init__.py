"""The built-in properties and oracles. They are registered by entry point, as any package's would be."""

from loopwalk_oracles.agreement import AGREEMENT, agreement
from loopwalk_oracles.arguments import ARGUMENTS, arguments
from loopwalk_oracles.collateral import COLLATERAL, collateral
from loopwalk_oracles.contract_conflict import CONTRACT_CONFLICT, contract_conflict
from loopwalk_oracles.contracts import exit_contract, json_contract, soft_error_exit_zero, untyped_success
from loopwalk_oracles.crashes import CRASH, crash
from loopwalk_oracles.determinism import DETERMINISM, determinism
from loopwalk_oracles.durability.faults import FAULT_SAFETY, fault_safety
from loopwalk_oracles.durability.kills import INTERRUPT_SAFETY, interrupt_safety
from loopwalk_oracles.durability.lost_update import LOST_UPDATE, lost_update
from loopwalk_oracles.equivalence import EQUIVALENCE, equivalence, silent_damage
from loopwalk_oracles.expectation import expectation
from loopwalk_oracles.frame import FRAME, frame
from loopwalk_oracles.fresh_checkout import FRESH_CHECKOUT, fresh_checkout
from loopwalk_oracles.honest_outcome import HONEST_OUTCOME, honest_outcome
from loopwalk_oracles.idempotence import IDEMPOTENCE, read_only_idempotence, write_idempotence
from loopwalk_oracles.inverse import INVERSE, inverse
from loopwalk_oracles.leftovers import left_running, stray_write
from loopwalk_oracles.monotonic_progress import MONOTONIC_PROGRESS, monotonic_progress
from loopwalk_oracles.reads import READS, reads
from loopwalk_oracles.round_trip import ROUND_TRIP, round_trip
from loopwalk_oracles.routing_validity import ROUTING_VALIDITY, routing_validity
from loopwalk_oracles.sequences import SEQUENCES, sequences
from loopwalk_oracles.substitution.families import SUBSTITUTION
from loopwalk_oracles.surroundings import SURROUNDINGS, surroundings
from loopwalk_oracles.upgrade import upgrade
from loopwalk_oracles.value_hygiene import VALUE_HYGIENE, value_hygiene
