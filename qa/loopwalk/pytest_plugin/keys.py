"""The names under which the plugin's parts find each other's data in pytest."""

MARK = "qa"
LAST_FAILED = "cache/lastfailed"  # the key in pytest's cache that --lf reads
CARRIED = "loopwalk_run"  # the attribute of a test report that has its item's Run, as JSON
