"""Listings whose every id another command must accept."""

from loopwalk.init.slot_types import Types
from loopwalk.init.study import Study


def declare_routes(study: Study, types: Types) -> None:
    """Whatever is listed can be shown. Names in prose are left out, since odd ones cannot be selected."""
    for kind in dict.fromkeys(types.values()):
        show = next((read for read, _ in kind.users if read.reads and len(read.slots) == 1), None)
        listing = next((listing for listing in kind.listings if listing.exact), None)
        if show and listing and (listing.read.in_json or kind.role == "id"):
            table = ("routes", f"listed {kind.name}")
            study.confirm(table, "read", listing.read.name, f"`{show.name}` took each id that this listed.")
            study.draft.seen(table, "select", listing.select)
            study.draft.seen(table, "accepted_by", show.name)
