"""Listings whose every id another command must accept."""

from loopwalk.init import words
from loopwalk.init.slots import Types


def declare_routes(types: Types) -> None:
    """Whatever is listed can be shown."""
    for name, kind in types.ids.items():
        shows = (
            read for read in types.commands if read.reads and [slot.type for slot in read.slots] == [name]
        )
        show = next(
            (read for read in shows if read.successes and words.has(read.verbs, words.SURELY_READS)), None
        )
        listing = next((listing for listing in kind.listings if listing.exact), None)
        if show and listing and (listing.read.in_json or not name.startswith("existing_")):
            table = ("routes", f"listed {name}")
            types.draft.guess(table, "read", listing.read.name, f"`{show.name}` accepts whatever this lists.")
            types.draft.seen(table, "select", listing.select)
            types.draft.seen(table, "accepted_by", show.name)
