"""What users put into a file of settings or data: comments, blank lines, variables and keys of their own."""

import re
from collections.abc import Callable, Iterator

from loopwalk.formats.data import Format
from loopwalk.formats.settings import COMMENT, ENTRY, settings_in
from loopwalk.mutations.base import CANARY, Edit
from loopwalk.mutations.key_values import KeyValues
from loopwalk.mutations.keys import add_keys
from loopwalk.mutations.outline import MAX_SECTIONS
from loopwalk.mutations.text_file import Splice, TextFile, keeping

_WITH_LISTS: tuple[Format, ...] = ("yaml", "toml")
_WITH_COMMENTS: tuple[Format, ...] = (*_WITH_LISTS, "text")
_STRING = r""""(?:\\.|[^"\\\n])*"|'[^'\n]*'"""
_FLAT_ARRAY = re.compile(rf"\[\s*(?:(?:{_STRING})\s*,?\s*)+\]")
_TOML_ITEM = re.compile(rf"(?m)^(?P<indent>[ \t]+)(?P<item>{_STRING}),(?P<rest>.*)$")
_YAML_ITEM = re.compile(r"(?m)^(?P<indent> *)- (?P<item>[^\s#|>{\[][^#:\n]*?)(?P<rest> +#.*|)$")

Planted = tuple[str, dict[str, str]]  # a text, and for each canary in it the text that it is about
PlantAtItem = Callable[[re.Match[str], int, bool], Planted]  # with its offset, and whether it is the last


@keeping("canary-remark", CANARY, _WITH_LISTS, "Plants a comment beside each value and each item of a list")
def canary_remark(file: TextFile) -> Edit | None:
    def beside(item: re.Match[str], offset: int, _: bool) -> Planted:
        remark = f"needed {file.tag('item', offset)}"
        return (item[0], {}) if item["rest"] else (f"{item[0]} # {remark}", {remark: _inner(item["item"])})

    pairs = KeyValues(file)
    splices = list(_in_lists(pairs, beside))
    for pair in pairs.one_liners()[:MAX_SECTIONS]:
        value, end = _inner(pairs.value(pair)), pair.value_end
        if value and value[0] not in "[{" and end == pairs.line_end(end):
            remark = f"checked {file.tag('remark', end)}"
            splices.append(Splice(end, end, f" # {remark}", (remark,), ((remark, value),)))
    return file.restyle(splices)


@keeping("canary-list-comment", CANARY, _WITH_LISTS, "Plants comments above the items of a list, and below")
def canary_list_comment(file: TextFile) -> Edit | None:
    def around(item: re.Match[str], offset: int, is_last: bool) -> Planted:
        above, below = (f"{word} {file.tag(word, offset)}" for word in ("why", "more"))
        lines = [f"{item['indent']}# {above}", item[0], *[f"{item['indent']}# {below}"] * is_last]
        return "\n".join(lines), dict.fromkeys([above, *[below] * is_last], _inner(item["item"]))

    return file.restyle(_in_lists(KeyValues(file), around))


@keeping("canary-blank-line", CANARY, _WITH_COMMENTS, "Plants a blank line above a last comment")
def canary_blank_line(file: TextFile) -> Edit | None:
    if not (KeyValues(file).readable or _is_settings(file)):
        return None
    canary, end = f"\n\n{_marker(file)} apart {file.tag('blank')}", len(file.text.rstrip("\n"))
    return file.restyle([Splice(end, end, canary, (canary,))])


@keeping("canary-variable", CANARY, _WITH_COMMENTS, "Plants an unknown key whose value names a variable")
def canary_variable(file: TextFile) -> Edit | None:
    value = f"${{HOME}}/{file.tag('variable')}"
    if file.format == "text":
        return setting(file, "x_user_path", value)
    return add_keys(file, KeyValues(file), {"x_user_path": value}, {}, value)


def setting(file: TextFile, key: str, value: str) -> Edit | None:
    """One more entry, spelt as the last one is."""
    entries = [found for line in settings_in(file.text) or () if (found := ENTRY.match(line))]
    if not entries:
        return None
    key += "_more" * sum(entry["key"].startswith(key) for entry in entries)
    line, end = f"\n{entries[-1]['start']}{key}{entries[-1]['equals']}{value}", len(file.text.rstrip("\n"))
    return file.edit([Splice(end, end, line, (value,))], lambda *_: True)


def key_comments(file: TextFile) -> Edit | None:
    """One above each key, and one at the end."""
    pairs = KeyValues(file)
    if pairs.readable:
        places = [(pair.start, pairs.indent(pair), pair.key) for pair in pairs.all]
    elif _is_settings(file):
        lines = ((line.start(), ENTRY.match(line[0])) for line in re.finditer(r"(?m)^.+", file.text))
        places = [(offset, "", entry["key"]) for offset, entry in lines if entry]
    else:
        return None
    splices = []
    for offset, indent, key in [*places[:MAX_SECTIONS], (pairs.end, "", "")]:
        remark = f"set by hand {file.tag('hash', offset)}"
        splice = pairs.add_lines(offset, f"{indent}{_marker(file)} {remark}", remark)
        splices.append(splice._replace(anchors=((remark, key),)))
    return file.restyle(splices)


def _is_settings(file: TextFile) -> bool:
    return file.format == "text" and settings_in(file.text) is not None


def _marker(file: TextFile) -> str:
    own = (found[0][-1] for line in file.text.split("\n") if (found := COMMENT.match(line)))
    return next(own, "#") if file.format == "text" else "#"


def _inner(written: str) -> str:
    return written.strip("\"'")


def _in_lists(pairs: KeyValues, plant: PlantAtItem) -> Iterator[Splice]:
    """A TOML array of strings first gets a line for each item."""
    for pair in pairs.all[:MAX_SECTIONS]:
        start, end = pair.value_start, pair.value_end
        if pairs.syntax == "yaml" and pair.node and pair.node.id == "sequence" and not pair.node.flow_style:
            spans = [pairs.span(item) for item in pair.node.value]
            if all(item.id == "scalar" for item in pair.node.value):
                start, end = pairs.text.rfind("\n", 0, spans[0][0]) + 1, pairs.line_end(spans[-1][1])
                yield _planted(start, end, pairs.text[start:end], _YAML_ITEM, plant)
        elif pairs.syntax == "toml" and (text := pairs.value(pair)).startswith("["):
            if _FLAT_ARRAY.fullmatch(text):
                text = "[\n" + "".join(f"    {item},\n" for item in re.findall(_STRING, text)) + "]"
            yield _planted(start, end, text, _TOML_ITEM, plant)


def _planted(start: int, end: int, text: str, items: re.Pattern[str], plant: PlantAtItem) -> Splice:
    anchors: dict[str, str] = {}
    last = max((item.start() for item in items.finditer(text)), default=0)

    def at_item(item: re.Match[str]) -> str:
        new, planted = plant(item, start + item.start(), item.start() == last)
        anchors.update(planted)
        return new

    new = items.sub(at_item, text)
    return Splice(start, end, new, tuple(anchors), tuple(anchors.items()))
