"""Masks for random ids, from many samples. A mask that could match an ordinary word is never made."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

# Every English word of six letters or more that is also a hexadecimal number.
_HEX_WORDS = {
    6: "accede|beaded|bedded|beefed|dabbed|decade|deeded|deface|efface|facade",
    7: "acceded|defaced|effaced",
}
_ALPHABETS = ("0-9", "0-9a-f", "0-9A-F", "0-9a-z", "0-9A-Z", "0-9A-Za-z", r"\w-")
_SHORTEST = 4
_SHORTEST_HEX = 6
_SHORTEST_MIXED_CASE = 10
_LONGER_THAN_WORDS = 20


def id_patterns(runs: Sequence[set[str]]) -> Iterator[str]:
    """`runs` has the tokens of each run of one call."""
    counts = Counter(token for run in runs for token in run)
    by_length: dict[int, list[str]] = defaultdict(list)
    for token in sorted(counts):
        if counts[token] < len(runs):
            by_length[len(token)].append(token)
    for _, samples in sorted(by_length.items(), reverse=True):
        if all(run.intersection(samples) for run in runs) and (pattern := _pattern(samples)):
            yield pattern


def _pattern(samples: Sequence[str]) -> str | None:
    head = found[0] if (found := re.match(r"[A-Za-z]+[-_]", samples[0])) else ""
    head = head if all(sample.startswith(head) for sample in samples) else ""
    bodies = [sample.removeprefix(head) for sample in samples]
    size = len(bodies[0])
    alphabet = next((known for known in _ALPHABETS if re.fullmatch(f"[{known}]+", "".join(bodies))), None)
    if alphabet is None:
        return None
    body = f"[{alphabet}]{{{size}}}"
    if head:
        return rf"\b{head}{body}\b"
    if alphabet == "0-9" or size < _SHORTEST:
        return None
    if alphabet.lower() == "0-9a-f" and size >= _SHORTEST_HEX:
        return rf"\b(?!(?i:{_HEX_WORDS[size]})\b){body}\b" if size in _HEX_WORDS else rf"\b{body}\b"
    if size >= _LONGER_THAN_WORDS:
        return rf"\b{body}\b"
    if "A-Za-z" in alphabet and size >= _SHORTEST_MIXED_CASE:
        return rf"\b(?=\w+[0-9A-Z]){body}\b"
    digit = next((at for at in range(size) if all(one[at].isdecimal() for one in bodies)), None)
    if digit is None or len(samples) < 8:
        return None
    return rf"\b(?=.{{{digit}}}\d){body}\b"
