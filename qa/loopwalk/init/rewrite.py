"""Making a TOML file say other data, while all that it said already stays as it was written.

It works on statements, because a comment belongs to the line below it, which tomlkit does not know.
"""

import tomllib
from collections.abc import Iterator
from typing import Any

import attrs
import tomlkit

from loopwalk.documents.toml_places import statements
from loopwalk.documents.write import assignment, toml_key

Key = tuple[str, ...]
MISSING: Any = object()
_END: Key = ("\0",)  # for the comments after the last statement


@attrs.define
class _Statement:
    key: Key
    table: Key  # a header is in its own table
    text: str
    comments: list[str]  # the lines above it, with blank ones

    @property
    def is_header(self) -> bool:
        return self.key == self.table


def value_at(data: Any, key: Key) -> Any:
    for part in key:
        data = data.get(part, MISSING) if isinstance(data, dict) else MISSING
    return data


def rewritten(text: str, data: dict[str, Any], base: str | None, new: str) -> str:
    """`text` is an edit of `base`. What the user left alone gets its comments and its form from `new`."""
    own, old, learnt = (tomllib.loads(each or "") for each in (text, base, new))
    before, after = ({found.key: found for found in _statements(each or "")} for each in (base, new))
    result: list[_Statement] = []
    orphans: list[str] = []
    for found in _statements(text):
        was, will = (side[found.key].comments if found.key in side else [] for side in (before, after))
        # What is in an array of tables stays or goes with the whole array.
        key = next((part for part in _prefixes(found.table) if isinstance(value_at(own, part), list)), None)
        value, wanted = value_at(own, key or found.key), value_at(data, key or found.key)
        if value != wanted and (key or wanted is MISSING):
            orphans += [line for line in found.comments if line.strip() and line not in was]
            continue
        is_learnt = wanted == value_at(learnt, found.key) and value == value_at(old, found.key)
        if base is not None and found.key in before and (is_learnt or found.is_header):
            found.comments = _comments(was, found.comments, will)
        if value != wanted and not found.is_header:
            found.text = _with_value(found, wanted)
        found.comments, orphans = orphans + found.comments, []
        result.append(found)
    for key, value in list(_absent((), data, tomllib.loads(_text(result)))):
        _insert(result, key, value, after)
    return _text(result)


def _statements(text: str) -> Iterator[_Statement]:
    table: Key = ()
    comments: list[str] = []
    for _, statement in statements(text.removesuffix("\n")):
        if not tomllib.loads(statement):
            comments.append(statement)
            continue
        if statement.lstrip().startswith("["):
            key = table = _key_in(statement)
        else:
            key = (*table, *_key_in(f"{_written_key(statement)} = 0"))
        yield _Statement(key, table, statement, comments)
        comments = []
    yield _Statement(_END, _END, "", comments)


def _written_key(statement: str) -> str:
    """A quoted key may hold an equals sign."""
    key = ""
    for part in statement.split("="):
        try:
            tomllib.loads(f"{key}{part} = 0")
            return key + part
        except tomllib.TOMLDecodeError:
            key += f"{part}="
    raise AssertionError(statement)


def _key_in(statement: str) -> Key:
    data: Any = tomllib.loads(statement)
    key: Key = ()
    while isinstance(data, dict) and data:
        [(part, data)] = data.items()
        key = (*key, part)
    return key


def _prefixes(key: Key) -> list[Key]:
    return [key[:size] for size in range(1, len(key) + 1)]


def _text(found: list[_Statement]) -> str:
    return "".join(f"{line}\n" for each in found for line in (*each.comments, *filter(None, [each.text])))


def _comments(was: list[str], mine: list[str], will: list[str]) -> list[str]:
    if was == will:
        return mine
    written = [line for line in mine if line.strip() and line not in was and line not in will]
    return [line for line in will if line in mine or line not in was or not line.strip()] + written


def _with_value(found: _Statement, value: Any) -> str:
    document, key = tomlkit.parse(found.text), found.key[len(found.table) :]
    _assign(value_at(document, key[:-1]), key[-1], value)
    return document.as_string().rstrip("\n")


def _assign(holder: Any, name: str, value: Any) -> None:
    """A list is changed in place, so that the comments in it stay."""
    present = holder[name]
    if isinstance(present, list) and isinstance(value, list) and "#" in holder.item(name).as_string():
        for at in reversed(range(len(present))):
            if present[at] not in value:
                del present[at]
        for at, item in enumerate(value):
            if present[at : at + 1] != [item]:
                present.insert(at, _item(item))
        while len(present) > len(value):
            del present[len(present) - 1]
    else:
        holder[name] = _item(value)


def _item(value: Any) -> Any:
    return tomlkit.parse(assignment("key", value)).item("key")


def _absent(key: Key, wanted: Any, present: Any) -> Iterator[tuple[Key, Any]]:
    if present is MISSING:
        yield key, wanted
    elif isinstance(wanted, dict):
        for name, value in wanted.items():
            yield from _absent((*key, name), value, present.get(name, MISSING))


def _insert(result: list[_Statement], key: Key, value: Any, drafted: dict[Key, _Statement]) -> None:
    model = drafted.get(key)
    if isinstance(value, dict) and (model is None or model.is_header):
        if model or not value:
            _header(result, key, drafted)
        for name, inner in value.items():
            _insert(result, (*key, name), inner, drafted)
        return
    # A table that dotted keys have opened can go on only in that way.
    siblings = [found for found in result if found.key[: len(key) - 1] == key[:-1]]
    siblings = [found for found in siblings if len(found.table) < len(key) and found.key != _END]
    if key[:-1] and not siblings:
        siblings = [_header(result, key[:-1], drafted)]
    table = siblings[-1].table if siblings else ()
    text = "".join(f"{toml_key(part)}." for part in key[len(table) : -1]) + assignment(key[-1], value)
    at = result.index(siblings[-1]) + 1 if siblings else 0
    result.insert(at, _Statement(key, table, text.rstrip("\n"), model.comments if model else []))


def _header(result: list[_Statement], key: Key, drafted: dict[Key, _Statement]) -> _Statement:
    """A new table goes after the last of its group, or else at the end."""
    comments = drafted[key].comments if key in drafted else [""]
    header = _Statement(key, key, f"[{'.'.join(map(toml_key, key))}]", comments)
    group = [at for at, found in enumerate(result) if found.table[:1] == key[:1]]
    result.insert(group[-1] + 1 if group else len(result) - 1, header)
    return header
