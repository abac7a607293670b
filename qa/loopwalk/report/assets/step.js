// All that one step recorded: its findings, its result, its diffs, its probes and its branches.

const FILES_OPEN = 4;

function diff(text) {
  const tones = { "+": "added", "-": "removed", "@": "hunk" };
  const lines = text.replace(/\n$/, "").split("\n");
  return el("pre", { class: "diff", tabindex: 0 }, lines.map((line) => el("span", { class: tones[line[0]] }, `${line}\n`)));
}

function fileChanges(files = []) {
  return files.map(([path, how, text], index) => {
    const summary = [muted(how), " ", el("code", {}, path)];
    if (!text) return el("p", { class: "file" }, summary);
    return fold(summary, () => diff(report.texts[text]), { open: index < FILES_OPEN, class: "file" });
  });
}

function outcome(call) {
  return [badge(call.answered ? "call" : "refused", call.kind), " ", muted(`exit ${call.exit}, ${figure(call.ms)} ms`)];
}

function stream(name, text, labelled = true) {
  return [labelled && el("p", { class: "muted" }, name), block(report.texts[text], name)];
}

function callBody(call) {
  return [
    call.in && stream("stdin", call.in),
    call.out && stream("stdout", call.out, Boolean(call.in)),
    call.err && stream("stderr", call.err),
    fileChanges(call.files),
  ];
}

function stepFinding([standing, group, title, expected, seen]) {
  return el(
    "div",
    { class: `finding ${standing}` },
    el("p", {}, badge(standing), " ", el("a", { href: `#findings/${encodeURIComponent(group)}` }, titled(title))),
    facts([["expected", expected], ["seen", seen]]),
  );
}

function probeFold(probe, isBlamed) {
  const summary = [muted(probe.label), " ", el("code", {}, probe.line), " ", outcome(probe)];
  return fold(summary, () => [callBody(probe), probe.diff && diff(report.texts[probe.diff])], {
    open: isBlamed,
    class: isBlamed ? "blamed" : null,
  });
}

// `chosen` is the branch and its step that a link asked for, each counted from 0.
function stepBody(step, chosen = []) {
  const { findings = [], calls = [], probes = [], readings = [], branches = [], mutated = [] } = step;
  // A finding may be about a call that loopwalk made after the step, while the step's own call passed.
  const blamed = [...new Set(findings.map((finding) => finding[5]).filter(Boolean))];
  return [
    step.doubt && el("p", { class: "finding doubt" }, `Inconclusive: ${step.doubt}`),
    findings.map(stepFinding),
    blamed.map((number) => probeFold(probes[number - 1], true)),
    blamed.length > 0 && el("p", { class: "muted" }, "The step's own call:"),
    step.idle && empty("This mutation changed no file, so it tested nothing."),
    calls.length > 0 && mutated.length > 0 && el("p", { class: "muted clamp" }, `After ${mutated.join(", ")}`),
    calls.map((call) => [el("p", {}, calls.length > 1 && [el("code", {}, call.line), " "], outcome(call)), callBody(call)]),
    fileChanges(step.files),
    readings.length > 0 && fold(counted(readings.length, "reading"), () => table(["For", "From", "Value"], readings)),
    probes.length > 0 && fold(counted(probes.length, "probe"), () => probes.map((probe) => probeFold(probe, false))),
    branches.length > 0 &&
      fold(
        counted(branches.length, "branch", "branches"),
        () => branches.map((branch, number) => branchFold(branch, number === chosen[0] ? chosen[1] : null)),
        { open: chosen.length > 0 || branches.some((branch) => branch.steps.some(toneOf)) },
      ),
  ];
}

function branchFold(branch, chosen) {
  const tones = branch.steps.map(toneOf);
  const tone = [...Object.keys(STANDINGS), "doubt"].find((worst) => tones.includes(worst));
  const named = tone ? tones.indexOf(tone) : branch.steps.length - 1;
  const summary = [muted(branch.label), " ", el("code", {}, branch.steps[named]?.label), " ", tone && badge(tone)];
  const inner = (step, index) =>
    fold(el("code", {}, step.label), () => stepBody(step), {
      open: index === (chosen ?? named),
      class: index === chosen ? "chosen" : null,
    });
  return fold(summary, () => branch.steps.map(inner), { open: chosen !== null || Boolean(tone) });
}
