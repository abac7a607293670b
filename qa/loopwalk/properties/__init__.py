"""What a property is written with, beside the names in `loopwalk` itself. All of `__all__` is public."""

from loopwalk.compare.content import Content, Line
from loopwalk.compare.layout import parse_error
from loopwalk.compare.states import FileVersions
from loopwalk.documents.convert import described
from loopwalk.documents.slots import fill, slots_in
from loopwalk.execute.write_points import Course, WritePoint
from loopwalk.formats.sqlite import edited_database, quoted, read_database
from loopwalk.model import witness
from loopwalk.model.commands import SlotType
from loopwalk.model.escapes import UNESCAPES
from loopwalk.model.file_kinds import declared_kind, sort_of
from loopwalk.model.finding import Harm
from loopwalk.model.globs import in_project
from loopwalk.model.guesses import are_all_guessed
from loopwalk.model.invocation import AtPoint, Failure, KillOnChange
from loopwalk.model.selectors import refine, regex
from loopwalk.model.sources import Scoped, Source
from loopwalk.model.step import Step
from loopwalk.model.tables import Errors, Table
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import Branch, Interruption
from loopwalk.model.tracers import TRACER, spans_in, traced, tracer
from loopwalk.model.value_forms import day_of, on_day
from loopwalk.perturb.files import file_mutations, search_mutations
from loopwalk.perturb.ordinary_values import examples_of
from loopwalk.perturb.point import PerturbationPoint
from loopwalk.perturb.values import mixed_values, odd_step, plain_value, single_values
from loopwalk.properties.property import Learnt, Property, family, probe
from loopwalk.target.checks import expectation_errors
from loopwalk.target.grammar import slots_of
from loopwalk.walk.experiment import Called, Experiment, Snapshot, Twin
from loopwalk.walk.reader import Reader, Response

__all__ = [
    "TRACER",
    "UNESCAPES",
    "AtPoint",
    "Branch",
    "Called",
    "Content",
    "Course",
    "Errors",
    "Experiment",
    "Failure",
    "FileVersions",
    "Harm",
    "Interruption",
    "KillOnChange",
    "Learnt",
    "Line",
    "PerturbationPoint",
    "Property",
    "Reader",
    "Response",
    "Scoped",
    "SlotType",
    "Snapshot",
    "Source",
    "Step",
    "Table",
    "TargetSpec",
    "Twin",
    "WritePoint",
    "are_all_guessed",
    "day_of",
    "declared_kind",
    "described",
    "edited_database",
    "examples_of",
    "expectation_errors",
    "family",
    "file_mutations",
    "fill",
    "in_project",
    "mixed_values",
    "odd_step",
    "on_day",
    "parse_error",
    "plain_value",
    "probe",
    "quoted",
    "read_database",
    "refine",
    "regex",
    "search_mutations",
    "single_values",
    "slots_in",
    "slots_of",
    "sort_of",
    "spans_in",
    "traced",
    "tracer",
    "witness",
]
