"""Asking a tool for its surface, through its parser's objects or its help."""

import re
from collections.abc import Sequence

import attrs

from loopwalk.init.discover import objects, usage
from loopwalk.init.discover.calls import Caller, Job, Made
from loopwalk.init.discover.help_text import Listed, Page, examples_in, plain, program_pattern, read_page
from loopwalk.init.discover.screening import why_not
from loopwalk.init.discover.surface import Form, Parameter, Subcommand, positionals
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.state.world import World

_WAYS = ("{} --help", "help {}", "{} -h")
_DEEPEST = 3
_MOST_SUBCOMMANDS = 400
_SAMPLE = 3  # subcommands on which a way of asking for help must fail before it is given up
_HELP = re.compile(
    r"(?im)^\s*((\S+: )?usage|synopsis|options|flags|(\w+ )*commands)\b|^\s+--?\w|[\[<]\w+[>\]]"
)
_MODIFIER = re.compile(
    r"help|version|verbose|quiet|silent|debug|force|yes|json|format|output|dry_run|config\w*|(no_)?colou?r|"
    r"(\w+_)?(file|dir|path)|db|database"
)


@attrs.frozen
class Surface:
    subcommands: tuple[Subcommand, ...]
    program: str  # a regex for the tool's name in its help
    asked: RecordedCall | None  # the call that printed the help


def read_surface(caller: Caller, name: str, world: World) -> Surface:
    asked, parsed = _root_help(caller, world)
    if asked is None:
        return Surface((), program_pattern(name, ""), None)
    caller.limit_time(asked.result.seconds)
    text = _text(asked)
    program = program_pattern(name, text)
    page = read_page(text, program, ())
    if any(subcommand.words for subcommand in parsed):
        found = parsed
    elif page.listed:
        found = _Pages(caller, world, program, text).below(page)
    else:
        root = parsed[0] if parsed else Subcommand((), page.forms, page.options, page=text)
        found = _flags_as_subcommands(attrs.evolve(root, summary=""), exact=bool(parsed))
    kept = (
        attrs.evolve(each, examples=tuple(examples_in(f"{each.page}\n{text}", program)))
        for each in found
        if each.words[-1:] != ("help",)
    )
    return Surface(tuple(kept), program, asked)


def _text(call: RecordedCall) -> str:
    return plain(max(call.stdout, call.stderr, key=len))


def _root_help(caller: Caller, world: World) -> tuple[RecordedCall | None, list[Subcommand]]:
    """The first page that lists subcommands, or else the longest."""
    pages = []
    for words in (["--help"], ["help"], ["-h"]):
        step = caller.step(words)
        call = caller.one(world, attrs.evolve(step, env=step.env | objects.INJECTION))
        if call and (parsed := objects.saved_in(call.after)):
            return call, parsed
        if call and _HELP.search(text := _text(call)):
            pages.append(call)
            if call.ok and read_page(text, program_pattern("", text), ()).listed:
                return call, []
    return max(pages, key=lambda call: len(_text(call)), default=None), []


def _flags_as_subcommands(root: Subcommand, *, exact: bool) -> list[Subcommand]:
    """A tool with no subcommands and no required argument may pick its action with an option."""
    if root.forms and all(any(p.required for p in positionals(form)) for form in root.forms):
        return [root]
    actions = [
        option for option in root.options if not (_MODIFIER.fullmatch(option.name) or option.is_about_tool)
    ]
    modifiers = tuple(option for option in root.options if option not in actions)
    found = [attrs.evolve(root, options=modifiers)]
    for action in actions:
        flag, *aliases = action.flags
        value = attrs.evolve(action, flags=(), required=True, about="")
        forms: tuple[Form, ...] = ((flag, value),) if action.arity else ((flag,),) if exact else ()
        if exact:
            forms = tuple((*form, *root.forms[0]) for form in forms)
        found.append(Subcommand((flag,), forms, modifiers, action.about, tuple(aliases)))
    return found


@attrs.define
class _Pages:
    """Reads the page of each subcommand, one level at a time."""

    caller: Caller
    world: World
    program: str
    root_text: str
    ways: Sequence[str] = _WAYS

    def below(self, root: Page) -> list[Subcommand]:
        leading = tuple(attrs.evolve(option, leading=True, required=False) for option in root.options)
        found = [Subcommand((), ((),))] if () in root.forms else []
        level = self._children(Subcommand((), (), page=self.root_text), root.listed, root.options)
        for depth in range(1, _DEEPEST + 1):
            level, deeper = level[: _MOST_SUBCOMMANDS - len(found)], []
            for listed, text in zip(level, self._texts(level), strict=True):
                page = read_page(text or listed.page, self.program, listed.words)
                subcommand = _merged(listed, page, leading) if text else _with_options(listed, leading)
                subcommand = attrs.evolve(subcommand, page=text)
                inner = page.listed if text else _literals(listed)
                if depth < _DEEPEST and not why_not(attrs.evolve(subcommand, forms=())):
                    children = self._children(subcommand, inner, page.options if text else listed.options)
                    deeper += children
                    if children and (page.needs_command if text else len(inner) == len(listed.forms)):
                        continue
                found.append(subcommand)
            level = deeper
        return found

    def _children(
        self, parent: Subcommand, listed: Sequence[Listed], options: Sequence[Parameter]
    ) -> list[Subcommand]:
        children: dict[str, Subcommand] = {}
        for entry in listed:
            if entry.name == "help" or entry.name in parent.words[-1:]:
                continue
            words = (*parent.words, entry.name)
            shown = (
                next((known for known in options if option.flags[0] in known.flags), option)
                for option in usage.options_in(entry.arguments or "")
            )
            own = tuple(dict.fromkeys((*shown, *(options if parent.words else ()))))
            child = children.get(entry.name) or Subcommand(
                words, (), own, entry.summary, entry.aliases, parent.page
            )
            if entry.arguments is not None:
                form = (*words, *usage.form_of(entry.arguments, options, bare_is_literal=True))
                child = attrs.evolve(child, forms=(*child.forms, form))
            children[entry.name] = attrs.evolve(child, summary=child.summary or entry.summary)
        return list(children.values())

    def _texts(self, level: Sequence[Subcommand]) -> list[str]:
        """One that is left out is not asked, since a tool that ignores `--help` would run it."""
        texts = dict.fromkeys(level, "")
        waiting = [each for each in level if not why_not(attrs.evolve(each, forms=()))]
        for way in self.ways:
            texts |= (sample := self._asked(way, waiting[:_SAMPLE]))
            if any(sample.values()):
                self.ways = [way]
                texts |= self._asked(way, waiting[_SAMPLE:])
                break
        return list(texts.values())

    def _asked(self, way: str, subcommands: Sequence[Subcommand]) -> dict[Subcommand, str]:
        steps = (self.caller.step(way.format(each.label).split()) for each in subcommands)
        made = self.caller.make([Job(self.world, (step,)) for step in steps])
        return {each: self._own_page(each, result) for each, result in zip(subcommands, made, strict=True)}

    def _own_page(self, subcommand: Subcommand, made: Made | None) -> str:
        text = _text(made[0]) if isinstance(made, tuple) else ""
        is_new = text.strip() and all(
            known.strip() not in text for known in (self.root_text, subcommand.page) if known
        )
        starts = re.match(rf"\s*{self.program}", text)
        return text if is_new and subcommand.words[-1] in text and (starts or _HELP.search(text)) else ""


def _literals(subcommand: Subcommand) -> list[Listed]:
    """The further words in usage lines such as `remote add <name>`."""
    size = len(subcommand.words)
    return [
        Listed(word, (), " ".join(map(_spelt, form[size + 1 :])), subcommand.summary)
        for form in subcommand.forms
        for word in form[size : size + 1]
        if isinstance(word, str)
    ]


def _spelt(item: str | Parameter) -> str:
    if isinstance(item, str):
        return item
    value = f"({'|'.join(item.choices)})" if item.choices else f"<{item.name}>"
    text = " ".join([*item.flags[:1], *[value] * item.arity]) + "..." * item.many
    return text if item.required else f"[{text}]"


def _merged(listed: Subcommand, page: Page, leading: Sequence[Parameter]) -> Subcommand:
    needed = [option for option in page.options if option.required]
    forms = tuple((*listed.words, *(o for o in needed if o not in form), *form) for form in page.forms)
    merged = attrs.evolve(
        listed,
        forms=forms or listed.forms,
        options=page.options,
        summary="\n".join(filter(None, dict.fromkeys((listed.summary, page.summary)))),
        aliases=tuple(dict.fromkeys((*listed.aliases, *page.aliases))),
    )
    return _with_options(merged, leading)


def _with_options(subcommand: Subcommand, leading: Sequence[Parameter]) -> Subcommand:
    more = (option for option in leading if not subcommand.option(option.flags[0]))
    return attrs.evolve(subcommand, options=(*subcommand.options, *more))
