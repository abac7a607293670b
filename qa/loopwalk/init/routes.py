"""Listings whose every id another command must accept."""

from loopwalk.init import words
from loopwalk.init.slots import Types


def declare_routes(types: Types) -> None:
    """Whatever is listed can be shown."""
    for name, kind in types.ids.items():
        shows = (one for one in types.shapes if one.reads and [slot.type for slot in one.slots] == [name])
        show = next(
            (one for one in shows if one.successes and words.has(one.verbs, words.SURELY_READS)), None
        )
        listing = next((one for one in kind.listings if one.exact), None)
        if show and listing and (listing.read.in_json or not name.startswith("existing_")):
            table = ("routes", f"listed {name}")
            types.draft.guess(table, "read", listing.read.name, f"`{show.name}` accepts whatever this lists.")
            types.draft.seen(table, "select", listing.select)
            types.draft.seen(table, "accepted_by", show.name)
