"""How damage is told, and reported to a caller."""

from datetime import UTC, datetime

import pytest

from ledger.places import unsealed
from loopwalk.ledger import DamagedLedgerError, read
from loopwalk.ledger.comment import Comment


def test_a_caller_gets_the_errors_one_by_one_and_none_is_said_to_be_left_out(folder):
    for _ in range(21):
        folder.add(unsealed(1))
    with pytest.raises(DamagedLedgerError) as caught:
        read(folder.address, warn=pytest.fail)
    assert [message.partition(":")[0] for message in caught.value.errors] == ["duplicate"] * 20
    assert str(caught.value).endswith(caught.value.errors[-1])


def test_a_comment_with_no_time_of_update_does_not_count_as_edited():
    assert not Comment(1, unsealed(1), created=datetime(2026, 3, 1, tzinfo=UTC)).touched
