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
        ({}, "a step does one thing"),
        ({**CALL, "delete": "a"}, "it has run and delete"),
        ({"run": "status"}, "expected a list"),
        ({"run": ["a", 1]}, "run[1]: expected a string"),
        ({"run": ["a\0"]}, "NUL"),
        ({**CALL, "text": ""}, "text goes with write or append"),
        ({**CALL, "expect": {"$.a": {"gte": 1}}}, "did you mean"),
        ({**CALL, "expect": {"$.a": {"lt": "1"}}}, "needs a number"),
        ({**CALL, "expect": {"$.a": {"type": "array"}}}, "unknown type 'array'"),
        ({**CALL, "expect": {"$.a": float("nan")}}, "JSON has no such value"),
        ({**CALL, "capture": {"a": "id"}}, "try '$.id'"),
        ({**CALL, "provokes": "crush"}, "did you mean 'crash'?"),
        ({**CALL, "when": "1 +"}, "not a valid template"),
        ({"run": ["{{ " + "(" * 2000]}, "not a valid template"),
        ({"parallel": [["a"]]}, "from 2 to 64"),
        ({"write": "a"}, "exactly one of fixture"),
        ({"write": "a", "base64": "?"}, "base64"),
        ({"write": "a", "link": ""}, "no link can point there"),
        ({"edit": "a", "old": "x"}, "needs `new`"),
        ({"write": "/etc/a", "text": ""}, "not inside the project"),
        ({"delete": "a/../../b"}, "not inside the project"),
        ({"mkdir": "~/../b"}, "not inside the project"),
        ({"use": "parts/stat"}, "did you mean 'parts/start'?"),
        ({"use": "walk.json"}, "uses itself"),
        ({"write": "a", "fixture": "plan.mb"}, "did you mean 'plan.md'?"),
        ({"write": "a", "fixture": "plan.md", "rejected": True}, "must name the rule that it breaks"),
        ({"write": "a", "fixture": "bare.md"}, "does not say where its shape comes from"),
        ({**CALL, "repeat": 100_001}, "from 1 to 100,000"),
        ({"use": "parts/start", "repeat": 50_001}, "more than 100,000 steps"),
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
        ("", "there are no steps"),
        ("[tool]\nname = 1", "if this is no scenario"),
        ("[[step]]\nrun = []", "did you mean 'steps'?"),
        ("format = 2\nsteps = 1", "Upgrade loopwalk"),
        ("steps = [{ run = [] }]\nvars.a" + ".a" * 70 + " = 1", "nested more than 64 deep"),
    ],
    ids=range(5),
)
def test_a_file_that_is_no_scenario(shell, text, said):
    shell.put("a.toml", text)
    [message] = shell.errors()
    assert message.startswith("a.toml") and said in message


@pytest.mark.parametrize("step", [{"rnu": "a"}, {"mkdir": "/"}])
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
        ("plan:pre plan:post build ship plan:pre", {}),
        ("build ship", {}),
        ("plan:pre build plan:pre ship", {}),
        ("ship plan:pre", {"seed": "midway"}),
        ("ship build plan:pre", {"out_of_order": True}),
    ],
)
def test_orders_that_are_allowed(shell, points, top):
    shell.declare(LOOP)
    records = shell.walk(*({"at": point, "mkdir": "a"} for point in points.split()), **top)
    assert [record.at for record in records] == points.split()


@pytest.mark.parametrize(
    ("points", "said"),
    [
        ("plan:pre ship", "'ship' comes before 'build' was reached"),
        ("ship plan:pre", "'plan:pre' belongs before 'ship'"),
        ("build plan:post", "'plan:post' belongs before 'build'"),
    ],
)
def test_orders_that_are_refused(shell, points, said):
    shell.declare(LOOP)
    shell.scenario(*({"at": point, **CALL} for point in points.split()))
    assert shell.errors() == [f"walk.json: steps[1]: {said}; reorder the steps, or set out_of_order = true"]
