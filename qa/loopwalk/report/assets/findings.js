// Groups of findings, with filters, and what else the run has to say.

const OPEN_AT_FIRST = 1;

function groupCard(group, open = false) {
  const summary = [
    badge(group.standing),
    el("span", { class: "title" }, titled(group.title)),
    el("span", { class: "aside" }, group.oracle, group.count > 1 && ` × ${figure(group.count)}`),
  ];
  return fold(summary, () => groupBody(group), { open, class: `group ${group.standing}`, "data-group": group.id });
}

function groupBody(group) {
  const link = group.members[0][2];
  const members = group.members.map(([where, call, href]) => [linked(href, where), el("code", {}, call)]);
  const rest = group.count - members.length;
  return [
    facts(group.facts.map(([label, text]) => [label, label === "where" ? linked(link, text) : text])),
    el(
      "div",
      { class: "repro" },
      group.replay && [el("code", {}, group.replay), copyButton("Copy command", group.replay)],
      group.scenario && copyButton("Copy scenario", group.scenario),
    ),
    group.scenario && fold("Scenario that shows it", () => block(group.scenario)),
    group.evidence && fold("Evidence", () => block(group.evidence)),
    group.count > 1 &&
      fold(`All ${figure(group.count)} places`, () => [
        table(["Where", "Call"], members),
        rest > 0 && empty(`${figure(rest)} more are in the JSON report.`),
      ]),
  ];
}

function findingsView() {
  const entries = report.groups.map((group, index) => ({
    group,
    card: groupCard(group, group.standing === "new" && index < OPEN_AT_FIRST),
    words: [group.title, group.oracle, group.id, group.fingerprints, group.commands, group.facts.map((row) => row[1])]
      .flat()
      .join("\n")
      .toLowerCase(),
  }));
  const sections = Object.entries(STANDINGS)
    .map(([standing, heading]) => {
      const own = entries.filter(({ group }) => group.standing === standing);
      const box = el("input", { type: "checkbox", checked: true });
      const chip = el("label", { class: "chip" }, box, heading, badge(standing, figure(own.length)));
      const element = el("section", {}, el("h2", {}, heading), own.map(({ card }) => card));
      return { own, box, chip, element };
    })
    .filter(({ own }) => own.length);
  const oracles = [...new Set(report.groups.map((group) => group.oracle))].sort();
  const oracle = el(
    "select",
    { "aria-label": "Oracle" },
    el("option", { value: "" }, "Every oracle"),
    oracles.map((name) => el("option", { value: name }, name)),
  );
  const search = el("input", { type: "search", placeholder: "Search, or press /", "aria-label": "Search findings" });
  const shown = el("span", { class: "muted", role: "status" });
  const filters = el("form", { class: "toolbar" }, sections.map(({ chip }) => chip), oracle, search, shown);

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const { own, box, element } of sections) {
      for (const entry of own) {
        const fits = ["", entry.group.oracle].includes(oracle.value) && words.every((word) => entry.words.includes(word));
        entry.card.hidden = !(box.checked && fits);
      }
      element.hidden = own.every(({ card }) => card.hidden);
    }
    const count = entries.filter(({ card }) => !card.hidden).length;
    shown.textContent = `${figure(count)} of ${counted(entries.length, "group")}`;
  }

  function show([id]) {
    const card = entries.find(({ group }) => group.id === id)?.card;
    if (!card) return;
    filters.reset();
    filter();
    card.open = true;
    card.firstChild.focus();
    card.scrollIntoView({ block: "start" });
  }

  filters.addEventListener("input", filter);
  filters.addEventListener("submit", (event) => event.preventDefault());
  filter();
  const element = el(
    "div",
    {},
    entries.length ? filters : empty("There are no findings."),
    sections.map((section) => section.element),
    report.notes.map(note),
  );
  return { element, show };
}

function note({ tone, heading, rows, advice }) {
  return el("section", {}, el("h2", { class: tone }, heading), el("div", { class: "panel" }, facts(rows), advice && empty(advice)));
}
