"""Telling from its help alone that a subcommand or an option must not be called."""

import re

from loopwalk.init.discover.surface import Form, Parameter, Subcommand

NETWORK = "it wants a network"
EDITOR = "it wants an editor"
TERMINAL = "it wants a terminal"
_SERVES = "it serves or watches"
_RUNS = "it runs a program that it is given"
_INSTALLS = "it installs software or updates the tool"
_SIGNALS = "it signals other processes"

# For each reason: names of subcommands and options, words of their help, and names of parameters.
_SIGNS = {
    _SERVES: (
        r"serve|server|watch|daemon|listen|monitor|follow|lsp|mcp",
        r"^(serves?|watch(es)?|listens?)\b|\b(starts?|runs?|launch(es)?) .*\b(server|daemon)\b",
        r"port",
    ),
    _INSTALLS: (
        r"self|self-?update|self-?upgrade|upgrade",
        r"^((un|re)?install|upgrade|update)s? .*"
        r"\b(packages?|plugins?|itself|(latest|newest) (\w+ )?(version|release))",
        r"(?!)",
    ),
    NETWORK: (
        r"push|pull|fetch|clone|log-?in|log-?out|sign-?in|publish|unpublish|upload|download|deploy|ping|ssh"
        r"|online|remote",
        r"\b((down|up)load(s|ing)?|remotes?|servers?|registry|endpoint|network|internet|online|cloud|login"
        r"|logs? in(to| to| with| as|$)"
        r"|authenticat\w+|https?|telemetry|pushes|fetches|e?mails? to|sends?|containers?|keyring)\b"
        r"|^(push|pull|fetch|clone)\b|\bthe url\b",
        r"(\w+_)?(url|uri|host|hostname|remote|server|endpoint|proxy|registry|socket|repo)s?",
    ),
    EDITOR: (r"editor", r"\beditor\b|\$visual", r"editor"),
    TERMINAL: (
        r"shell|repl|tui|ui|gui|interactive|browse|browser|web",
        r"(?<!non-)\binteractive(ly)?\b|\b(browser|clipboard)\b|\blaunch(es)? a shell",
        r"(?!)",
    ),
    _RUNS: (
        r"exec|eval|spawn",
        r"^(run|execute|invoke)s? (an? |the )?(\w+ )?(command|program|script|shell|binary)s?\b"
        r"|^run \w+ in\b|\bcode (you|to|defining)\b",
        r"(\w+_)?(command|commandline|cmd|program|executable|script|functions|pager|extension)s?",
    ),
    _SIGNALS: (
        r"kill|killall|reboot|shutdown",
        r"\b(kill|terminate|signal|stop)s? .*\bprocess",
        r"pids?|signal",
    ),
}


def why_not(subcommand: Subcommand) -> str:
    """Empty if it may be called."""
    if why := _why([word.lstrip("-") for word in subcommand.words], subcommand.summary):
        return why
    reasons = [why_not_form(form) for form in subcommand.forms]
    return reasons[0] if reasons and all(reasons) else ""


def why_not_form(form: Form) -> str:
    needed = (item for item in form if isinstance(item, Parameter) and item.required)
    return next(filter(None, map(why_not_parameter, needed)), "")


def why_not_parameter(parameter: Parameter) -> str:
    words = [word for flag in parameter.flags for word in (flag.lstrip("-"), *flag.split("-"))]
    if words and "no" not in words and (why := _why(words, parameter.about)):
        return why
    is_open = parameter.arity > 0 and not parameter.choices
    return next(
        (why for why, signs in _SIGNS.items() if is_open and re.fullmatch(signs[2], parameter.name)), ""
    )


def _why(names: list[str], about: str) -> str:
    for why, (name, words, _) in _SIGNS.items():
        if any(re.fullmatch(name, each) for each in names) or re.search(words, about, re.I | re.M):
            return why
    return ""
