// The grid of commands against mutations.

// Each has a sign as well as a colour.
const EFFECTS = {
  same: ["=", "same result"],
  changed: ["≠", "another result, but no finding"],
  smell: ["?", "a smell"],
  violation: ["!", "a violation"],
  tried: ["·", "tried, but not compared with an unmutated call"],
};

function mutationsView() {
  const advice = "A mutation is tried only on the files that it fits, by `--perturb` and by `explore`.";
  if (!report.grid.length) return { element: empty(`No command ran on a mutated file. ${advice}`) };
  const cells = new Map(report.grid.map(([mutation, command, ...cell]) => [`${mutation}\n${command}`, cell]));
  const mutations = [...new Set(report.grid.map(([mutation]) => mutation))].sort();
  const commands = report.commands.map(([name]) => name);
  const cell = (mutation, command) => {
    const [effect, href] = cells.get(`${mutation}\n${command}`) ?? [];
    if (!effect) return el("td", {}, el("span", { class: "cell never", title: `${mutation}, then ${command}: never tried` }));
    const title = `${mutation}, then ${command}: ${EFFECTS[effect][1]}`;
    return el("td", {}, el("a", { href: href || null, title, "aria-label": title, class: `cell ${effect}`, tabindex: -1 }, EFFECTS[effect][0]));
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
  key.push(el("span", { class: "legend" }, el("span", { class: "cell never" }), "never tried"));
  const idle = report.idleMutations.length > 0 && empty(`Never tried on any command: ${report.idleMutations.join(", ")}. ${advice}`);
  return { element: el("div", {}, el("div", { class: "toolbar" }, key), el("div", { class: "panel scrolls" }, grid), idle) };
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
