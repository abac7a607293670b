import pytest

LOOP = """loop = [
    { step = "plan", points = ["plan:pre", "plan:post"] },
    { step = "build", points = ["build"] },
    { step = "ship", points = ["ship"] },
]
seeds.midway = {}
"""
CALL = {"run": ["true"]}


def test_every_error_is_listed_and_nothing_runs(shell):
    shell.declare(LOOP)
    shell.scenario(f"touch {shell.root}/ran", name="sound")
    shell.put(
        "a.toml",
        'seed = "midwya"\n[[steps]]\nrnu = ["x"]\ncapture = { id = "$" }\n'
        '[[steps]]\nmutate = "crfl"\nfiles = "*"\n[[steps]]\nrun = ["{{ id }}", "{{ idd }}"]\n',
    )
    shell.scenario({"at": "biuld", **CALL}, name="b")
    status, printed = shell.cli()
    assert printed.replace(f"{shell.folder}/", "").removeprefix("loopwalk: ").splitlines() == [
        "a.toml:3: steps[0].rnu: unknown key 'rnu'; did you mean 'run'?",
        "a.toml:1: seed: unknown seed 'midwya'; did you mean 'midway'?",
        "a.toml:6: steps[1].mutate: unknown mutation 'crfl'; did you mean 'crlf'?",
        "a.toml:9: steps[2].run: the template needs 'idd'; did you mean 'id'?",
        "b.json: steps[0].at: unknown point 'biuld'; did you mean 'build'?",
    ]
    assert status == 2 and not (shell.root / "ran").exists()


@pytest.mark.parametrize(
    ("step", "said"),
    [
        pytest.param({}, "a step does one thing", id="no action"),
        pytest.param({**CALL, "delete": "a"}, "it has run and delete", id="two actions"),
        pytest.param({"run": "status"}, "expected a list", id="run as a string"),
        pytest.param({"run": ["a", 1]}, "run[1]: expected a string", id="a number in run"),
        pytest.param({"run": ["a\0"]}, "NUL", id="NUL in run"),
        pytest.param({**CALL, "text": ""}, "text goes with write or append", id="text with run"),
        pytest.param({**CALL, "expect": {"$.a": {"gte": 1}}}, "did you mean", id="an unknown comparison"),
        pytest.param({**CALL, "expect": {"$.a": {"lt": "1"}}}, "needs a number", id="lt with text"),
        pytest.param(
            {**CALL, "expect": {"$.a": {"type": "array"}}}, "unknown type 'array'", id="an unknown type"
        ),
        pytest.param({**CALL, "expect": {"$.a": float("nan")}}, "JSON has no such value", id="NaN"),
        pytest.param({**CALL, "capture": {"a": "id"}}, "try '$.id'", id="a bad selector"),
        pytest.param({**CALL, "provokes": "crush"}, "did you mean 'crash'?", id="a misspelt oracle"),
        pytest.param({**CALL, "when": "1 +"}, "not a valid template", id="a bad condition"),
        pytest.param({"run": ["{{ " + "(" * 2000]}, "not a valid template", id="a deep template"),
        pytest.param({"parallel": [["a"]]}, "from 2 to 64", id="a race of one"),
        pytest.param({"write": "a"}, "exactly one of fixture", id="write with no content"),
        pytest.param({"write": "a", "base64": "?"}, "base64", id="bad base64"),
        pytest.param({"write": "a", "link": ""}, "no link can point there", id="an empty link"),
        pytest.param({"edit": "a", "old": "x"}, "needs `new`", id="edit with no new"),
        pytest.param({"write": "/etc/a", "text": ""}, "not inside the project", id="an absolute path"),
        pytest.param({"delete": "a/../../b"}, "not inside the project", id="a path above the project"),
        pytest.param({"mkdir": "~/../b"}, "not inside the project", id="a path above home"),
        pytest.param({"use": "parts/stat"}, "did you mean 'parts/start'?", id="a misspelt part"),
        pytest.param({"use": "walk.json"}, "uses itself", id="uses itself"),
        pytest.param(
            {"write": "a", "fixture": "plan.mb"}, "did you mean 'plan.md'?", id="a misspelt fixture"
        ),
        pytest.param(
            {"write": "a", "fixture": "plan.md", "rejected": True},
            "must name the rule that it breaks",
            id="rejected with no rule",
        ),
        pytest.param(
            {"write": "a", "fixture": "bare.md"},
            "does not say where its shape comes from",
            id="no provenance",
        ),
        pytest.param({**CALL, "repeat": 100_001}, "from 1 to 100,000", id="too many repeats"),
        pytest.param(
            {"use": "parts/start", "repeat": 50_001}, "more than 100,000 steps", id="too many steps"
        ),
    ],
)
def test_one_slip_gives_one_error(shell, step, said):
    shell.declare("provenance = true")
    shell.put("parts/start.toml", "steps = [{ run = [] }]")
    shell.put("fixtures/plan.md", "{# provenance: template plan #}\n")
    shell.put("fixtures/bare.md", "")
    shell.scenario(step)
    [message] = shell.errors()
    assert message.startswith("walk.json: steps[0]") and said in message


@pytest.mark.parametrize(
    ("text", "said"),
    [
        pytest.param("", "there are no steps", id="empty"),
        pytest.param("[tool]\nname = 1", "if this is no scenario", id="another tool's file"),
        pytest.param("[[step]]\nrun = []", "did you mean 'steps'?", id="a misspelt steps"),
        pytest.param("format = 2\nsteps = 1", "Upgrade loopwalk", id="a later format"),
        pytest.param(
            "steps = [{ run = [] }]\nvars.a" + ".a" * 70 + " = 1", "nested more than 64 deep", id="too deep"
        ),
    ],
)
def test_a_file_that_is_no_scenario(shell, text, said):
    shell.put("a.toml", text)
    [message] = shell.errors()
    assert message.startswith("a.toml") and said in message


@pytest.mark.parametrize(
    "step", [pytest.param({"rnu": "a"}, id="unknown keys"), pytest.param({"mkdir": "/"}, id="bad paths")]
)
def test_a_flood_of_errors_is_cut_short(shell, step):
    shell.scenario(*[step] * 500)
    assert shell.errors()[50:] == ["walk.json: more errors follow. Mend these 50 first."]


def test_shared_steps_nest_only_so_deep(shell):
    for number in range(40):
        shell.put(f"parts/{number}.toml", f'steps = [{{ use = "parts/{number + 1}" }}]')
    shell.scenario({"use": "parts/0"})
    assert "more than 32 deep" in shell.errors()[0]


def test_two_files_cannot_share_a_name(shell):
    shell.scenario(CALL)
    shell.put("walk.toml", "steps = [{ run = [] }]")
    assert shell.errors() == ["walk.json: walk.toml has the same name. Rename one."]


@pytest.mark.parametrize(
    ("points", "top"),
    [
        pytest.param("plan:pre plan:post build ship plan:pre", {}, id="a whole loop"),
        pytest.param("build ship", {}, id="optional points left out"),
        pytest.param("plan:pre build plan:pre ship", {}, id="a step back"),
        pytest.param("ship plan:pre", {"seed": "midway"}, id="from a seed"),
        pytest.param("ship build plan:pre", {"out_of_order": True}, id="declared out of order"),
    ],
)
def test_orders_that_are_allowed(shell, points, top):
    shell.declare(LOOP)
    records = shell.walk(*({"at": point, "mkdir": "a"} for point in points.split()), **top)
    assert [record.at for record in records] == points.split()


@pytest.mark.parametrize(
    ("points", "said"),
    [
        pytest.param(
            "plan:pre ship", "'ship' comes before 'build' was reached", id="a required point skipped"
        ),
        pytest.param("ship plan:pre", "'plan:pre' belongs before 'ship'", id="back from the end"),
        pytest.param("build plan:post", "'plan:post' belongs before 'build'", id="back to a later point"),
    ],
)
def test_orders_that_are_refused(shell, points, said):
    shell.declare(LOOP)
    shell.scenario(*({"at": point, **CALL} for point in points.split()))
    assert shell.errors() == [f"walk.json: steps[1]: {said}; reorder the steps, or set out_of_order = true"]
