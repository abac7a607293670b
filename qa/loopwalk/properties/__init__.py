"""What a property is written with, beside the names in `loopwalk` itself. All of `__all__` is public."""

from loopwalk.compare.layout import parse_error
from loopwalk.documents.convert import described
from loopwalk.documents.slots import fill, slots_in
from loopwalk.model import witness
from loopwalk.model.commands import SlotType
from loopwalk.model.file_kinds import declared_kind
from loopwalk.model.globs import in_project
from loopwalk.model.guesses import are_all_guessed
from loopwalk.model.invocation import KillOnChange
from loopwalk.model.selectors import refine, regex
from loopwalk.model.sources import Scoped, Source
from loopwalk.model.tables import Errors, Table
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import Branch, Interruption
from loopwalk.perturb.files import file_mutations, search_mutations
from loopwalk.perturb.point import PerturbationPoint
from loopwalk.perturb.values import mixed_values, single_values
from loopwalk.properties.property import Property, family, probe
from loopwalk.target.checks import expectation_errors
from loopwalk.target.grammar import slots_of
from loopwalk.walk.experiment import Called, Experiment, Snapshot
from loopwalk.walk.reader import Reader, Response

__all__ = [
    "Branch",
    "Called",
    "Errors",
    "Experiment",
    "Interruption",
    "KillOnChange",
    "PerturbationPoint",
    "Property",
    "Reader",
    "Response",
    "Scoped",
    "SlotType",
    "Snapshot",
    "Source",
    "Table",
    "TargetSpec",
    "are_all_guessed",
    "declared_kind",
    "described",
    "expectation_errors",
    "family",
    "file_mutations",
    "fill",
    "in_project",
    "mixed_values",
    "parse_error",
    "probe",
    "refine",
    "regex",
    "search_mutations",
    "single_values",
    "slots_in",
    "slots_of",
    "witness",
]
