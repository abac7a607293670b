"""The run ledger: typed, sealed records kept as comments in a folder or on an issue."""

from loopwalk.ledger.address import Ledger, check_ledger
from loopwalk.ledger.client import Posted, post, post_draft, read
from loopwalk.ledger.draft import Draft, stamped_draft
from loopwalk.ledger.errors import CollisionError, DamagedLedgerError
from loopwalk.ledger.record import Record

__all__ = [
    "CollisionError",
    "DamagedLedgerError",
    "Draft",
    "Ledger",
    "Posted",
    "Record",
    "check_ledger",
    "post",
    "post_draft",
    "read",
    "stamped_draft",
]
