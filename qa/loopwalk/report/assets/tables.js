// The grid of mutations, coverage, and the comparison of two releases.

// Each has a sign as well as a colour.
const EFFECTS = {
  same: ["=", "same result"],
  changed: ["≠", "another result, but no finding"],
  smell: ["?", "a smell"],
  violation: ["!", "a violation"],
  tried: ["·", "tried, but not compared with an unmutated call"],
};

function mutationsView() {
  if (!report.grid.length) return { element: empty("No command ran on a mutated file. `--perturb` tries them all.") };
  const cells = new Map(report.grid.map(([mutation, command, ...cell]) => [`${mutation}\n${command}`, cell]));
  const [mutations, commands] = [0, 1].map((column) => [...new Set(report.grid.map((row) => row[column]))].sort());
  const cell = (mutation, command) => {
    const [effect, href] = cells.get(`${mutation}\n${command}`) ?? [];
    if (!effect) return el("td");
    const title = `${mutation}, then ${command}: ${EFFECTS[effect][1]}`;
    return el("td", {}, el("a", { href, title, "aria-label": title, class: `cell ${effect}`, tabindex: -1 }, EFFECTS[effect][0]));
  };
  const grid = el(
    "table",
    { class: "grid" },
    el("thead", {}, el("tr", {}, el("td"), mutations.map((name) => el("th", { scope: "col" }, el("span", {}, name))))),
    el(
      "tbody",
      {},
      commands.map((command) =>
        el("tr", {}, el("th", { scope: "row" }, el("code", {}, command)), mutations.map((mutation) => cell(mutation, command))),
      ),
    ),
  );
  grid.querySelector("a").tabIndex = 0;
  grid.addEventListener("keydown", (event) => moveInGrid(grid, event));
  const key = Object.entries(EFFECTS).map(([effect, [sign, text]]) =>
    el("span", { class: "legend" }, el("span", { class: `cell ${effect}` }, sign), text),
  );
  return { element: el("div", {}, el("div", { class: "toolbar" }, key), el("div", { class: "panel scrolls" }, grid)) };
}

// The grid is one stop for Tab. Arrows go to the next cell that is not empty.
function moveInGrid(grid, event) {
  const from = event.target.closest("td");
  if (!from || !event.key.startsWith("Arrow")) return;
  event.preventDefault();
  const vertical = ["ArrowUp", "ArrowDown"].includes(event.key);
  const links = [...grid.querySelectorAll("a")].filter((link) => !vertical || link.parentElement.cellIndex === from.cellIndex);
  const next = links[links.indexOf(event.target) + (["ArrowDown", "ArrowRight"].includes(event.key) ? 1 : -1)];
  if (!next) return;
  [event.target.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
}

function coverageView() {
  const section = (heading, done, all, verb, content) =>
    el(
      "section",
      {},
      el("h2", {}, heading, " ", muted(`${figure(done)} of ${figure(all)} ${verb}`)),
      el("div", { class: "panel scrolls" }, content),
    );
  const points = report.loop.flatMap((step) => step.points.map(([point, calls]) => [step.step, point, calls]));
  const pointRows = points.map(([step, point, calls]) => [step, el("code", {}, point), calls || badge("doubt", "none")]);
  const commandRows = report.commands.map(([name, declared, calls, answered]) => [
    [el("code", {}, name), !declared && [" ", muted("not declared")]],
    calls || badge("doubt", "none"),
    answered || (calls ? badge("doubt", "never") : ""),
  ]);
  const oracleRows = report.oracles.map(([name, severity, checked, fired, unknown]) => [
    name,
    muted(severity),
    checked || badge("doubt", "none"),
    fired,
    unknown,
  ]);
  const having = (rows, column) => rows.filter((row) => row[column]).length;
  const element = el(
    "div",
    { class: "columns" },
    el(
      "div",
      {},
      points.length > 0 &&
        section("Points", having(points, 2), points.length, "covered", table(["Step", "Point", "Calls"], pointRows, [2])),
      section("Oracles", having(report.oracles, 2), oracleRows.length, "made checks",
        table(["Oracle", "Grade", "Checks", "Fired", "Unknown"], oracleRows, [2, 3, 4])),
    ),
    section("Commands", having(report.commands, 3), commandRows.length, "answered",
      table(["Command", "Calls", "Answered"], commandRows, [1, 2])),
  );
  return { element };
}

function comparisonView() {
  const { groups, changes, notRun, untried } = report.comparison;
  const headings = { new: "New", fixed: "Fixed", unchanged: "Unchanged", unchecked: "Could not tell", going_back: "Smells on going back" };
  const sorts = Object.entries(headings).filter(([sort]) => groups[sort].length);
  // "New" on a card would be wrong for what the old release had.
  const card = (sort) => (group, index) =>
    groupCard(sort === "new" ? group : { ...group, standing: sort === "fixed" ? sort : group.standing.replace("new", "violation") },
      sort === "new" && group.standing === "new" && index < OPEN_AT_FIRST);
  const row = (change) => [
    change.aspect,
    [
      el("code", {}, change.where),
      change.id && el("div", {}, muted(`id ${change.id}`)),
      change.accepted && el("div", {}, muted(`accepted: ${change.accepted}`)),
    ],
    el("code", { class: "removed" }, change.old),
    [el("code", { class: "added" }, change.new), change.diff && diff(change.diff)],
    [
      change.after.map((step) => el("div", {}, muted(step))),
      linked(change.link, el("code", {}, change.call)),
      change.downstream && [" ", muted("after an earlier difference")],
      change.also.length > 0 && el("div", {}, muted(`also in ${change.also.join(", ")}`)),
    ],
    change.count,
  ];
  const command = ({ command, rows }) =>
    fold(
      [
        el("span", { class: "title" }, el("code", {}, command)),
        el("span", { class: "aside" }, `${counted(rows.length, "change")}: ${[...new Set(rows.map((change) => change.aspect))].join(", ")}`),
      ],
      () => el("div", { class: "scrolls" }, table(["What", "Where", "Old", "New", "First seen in", "Calls"], rows.map(row), [5])),
      { class: "group changes", open: changes.length <= 5 },
    );
  const element = el(
    "div",
    {},
    sorts.map(([sort, heading]) => el("section", { "data-sort": sort }, el("h2", {}, heading), groups[sort].map(card(sort)))),
    el("section", {}, el("h2", {}, "Changes of behaviour"), changes.length ? changes.map(command) : empty("None.")),
    untried.map(note),
    notRun.length > 0 && note({ tone: "doubt", heading: "Not run", rows: notRun }),
  );
  return { element };
}
