"""The places that hold comments. They list and add, and know nothing about records."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from loopwalk.ledger.address import Issue, Ledger
from loopwalk.ledger.comment import Adapter
from loopwalk.text import Warn


@contextmanager
def connect(ledger: Ledger, warn: Warn) -> Iterator[Adapter]:
    if isinstance(ledger.place, Issue):
        from loopwalk.ledger.adapters.forge import IssueComments

        with closing(IssueComments(ledger.place, ledger.max_wait, warn)) as issue:
            yield issue
    else:
        from loopwalk.ledger.adapters.folder import Folder

        yield Folder(ledger.place, ledger.max_wait, may_be_absent=ledger.may_be_absent)
