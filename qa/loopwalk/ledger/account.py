"""Another name for `loopwalk.ledger.client`."""

from loopwalk.ledger.client import Posted, post, post_draft, read

__all__ = ["Posted", "post", "post_draft", "read"]
