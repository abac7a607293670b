// Groups of findings, with filters, and what else the run has to say.

const OPEN_AT_FIRST = 1;

function groupCard(group, open = false) {
  const summary = [
    badge(group.standing),
    el("span", { class: "title" }, titled(group.title)),
    el(
      "span",
      { class: "aside" },
      el("span", {}, group.oracle),
      group.count > 1 && [" · ", el("span", {}, counted(group.count, "occurrence"))],
      " · ",
      el("code", {}, group.id),
    ),
  ];
  return fold(summary, () => groupBody(group), { open, class: `group ${group.standing}`, "data-group": group.id });
}

function groupBody(group) {
  const link = group.members[0][2];
  const members = group.members.map(([where, call, href]) => [linked(href, where), el("code", {}, call)]);
  const rest = group.count - members.length;
  return [
    facts(group.facts.map(([label, text]) => [label, label === "where" ? linked(link, text) : text])),
    group.shell && block(group.shell, "shell"),
    el(
      "div",
      { class: "repro" },
      group.shell && copyButton("Copy shell lines", group.shell),
      group.scenario && copyButton("Copy scenario", group.scenario),
      group.replay && [copyButton("Copy command", group.replay), el("code", {}, group.replay)],
    ),
    group.scenario &&
      empty(
        `${group.replay ? "That command works only where this run was made. Anywhere else, save" : "Save"} the scenario as ` +
          `\`${group.file}\`, and run \`loopwalk replay ${group.file} TARGET\`.`,
      ),
    group.scenario && fold("Scenario that shows it", () => block(group.scenario)),
    group.evidence && fold("Evidence", () => block(group.evidence)),
    group.count > 1 &&
      fold(`All ${figure(group.count)} occurrences`, () => [
        table(["Where", "Call"], members),
        rest > 0 && empty(`${figure(rest)} more are in the JSON report.`),
      ]),
  ];
}

// Quotes and backticks do not count, so that a pasted title or command is found.
const searchable = (text) => text.toLowerCase().replace(/[`'"]/g, "").replace(/\s+/g, " ").trim();

// A number is matched whole, and together with the word before it: "step 6" is neither step 60 nor any step and a 6.
function matcher(query) {
  const terms = searchable(query).replace(/^loopwalk \w+ /, "").match(/\S+(?: \d+(?!\S))*/g) ?? [];
  const patterns = terms.map((term) => new RegExp(term.replace(/[^\w ]/g, "\\$&") + (/ \d+$/.test(term) ? "(?!\\d)" : "")));
  return (text) => patterns.every((pattern) => pattern.test(text));
}

function findingsView() {
  const entries = report.groups.map((group, index) => ({
    group,
    card: groupCard(group, group.standing === "new" && index < OPEN_AT_FIRST),
    words: searchable(
      [
        [group.title, group.oracle, group.id, group.standing, group.severity, group.fingerprints, group.commands, report.program],
        group.facts.map((row) => row[1]),
        group.members.map((member) => member.slice(0, 2)),
      ]
        .flat(2)
        .join(" | "),
    ),
  }));
  const sections = Object.entries(STANDINGS)
    .map(([standing, heading]) => {
      const own = entries.filter(({ group }) => group.standing === standing);
      const box = el("input", { type: "checkbox", checked: true });
      const chip = el("label", { class: "chip" }, box, heading, badge(standing, figure(own.length)));
      const element = el("section", {}, el("h2", {}, heading), own.map(({ card }) => card));
      return { standing, own, box, chip, element };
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
  let opened = "";

  function filter() {
    const matches = matcher(search.value);
    for (const { own, box, element } of sections) {
      for (const { group, card, words } of own) {
        card.hidden = !(box.checked && ["", group.oracle].includes(oracle.value) && matches(words));
      }
      element.hidden = own.every(({ card }) => card.hidden);
    }
    const count = entries.filter(({ card }) => !card.hidden).length;
    shown.textContent = `${figure(count)} of ${counted(entries.length, "group")}`;
  }

  function writeAddress() {
    const hide = sections.filter(({ box }) => !box.checked).map(({ standing }) => standing);
    const set = Object.entries({ search: search.value, oracle: oracle.value, hide: hide.join(" ") }).filter(([, value]) => value);
    setAddress(`#findings${opened && `/${encodeURIComponent(opened)}`}${set.length ? `?${new URLSearchParams(set)}` : ""}`);
  }

  // An address with no filters leaves those that are set, unless they hide the finding that it names.
  function show([id], query) {
    if (query.toString()) {
      search.value = query.get("search") ?? "";
      oracle.value = oracles.includes(query.get("oracle")) ? query.get("oracle") : "";
      for (const { standing, box } of sections) box.checked = !(query.get("hide") ?? "").split(" ").includes(standing);
      filter();
    }
    const card = entries.find(({ group }) => group.id === id)?.card;
    opened = card ? id : "";
    if (card?.hidden && !query.toString()) {
      filters.reset();
      filter();
    }
    if (card) reveal(card);
    if (card || filters.querySelector(":not(:checked)[type=checkbox]") || search.value || oracle.value) writeAddress();
  }

  for (const { group, card } of entries) {
    card.firstChild.addEventListener("click", () => {
      opened = card.open ? "" : group.id;
      writeAddress();
    });
  }
  filters.addEventListener("input", () => {
    filter();
    writeAddress();
  });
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

function reveal(card) {
  setOpen(card, true);
  card.firstChild.focus({ preventScroll: true });
  card.scrollIntoView({ block: "start" });
}

function note({ tone, heading, rows, advice }) {
  return el("section", {}, el("h2", { class: tone }, heading), el("div", { class: "panel" }, facts(rows), advice && empty(advice)));
}
