"""The files of a walk: as immutable values, and as folders on disk."""
