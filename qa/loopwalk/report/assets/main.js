// The frame of the page. The address says what is shown, so Back works and a step can be linked to.

const VIEWS = new Map([
  ...(report.comparison ? [["comparison", ["Comparison", comparisonView]]] : []),
  ["findings", ["Findings", findingsView]],
  ["walks", ["Walks", walksView]],
  ["mutations", ["Mutations", mutationsView]],
  ["coverage", ["Coverage", coverageView]],
]);
const made = new Map();
const main = el("main");
const tabs = [...VIEWS].map(([name, [label]]) => el("a", { href: `#${name}` }, label));

function route() {
  const [asked, ...place] = location.hash.slice(1).split("/");
  const name = VIEWS.has(asked) ? asked : VIEWS.keys().next().value;
  if (!made.has(name)) {
    made.set(name, VIEWS.get(name)[1]());
    main.append(made.get(name).element);
  }
  const followedLink = main.contains(document.activeElement) && !made.get(name).element.contains(document.activeElement);
  for (const [viewName, view] of made) view.element.hidden = viewName !== name;
  for (const tab of tabs) tab.setAttribute("aria-current", tab.hash === `#${name}` ? "page" : "false");
  if (followedLink) scrollTo(0, 0);
  made.get(name).show?.(place);
  // The link that had the focus is now hidden.
  if (followedLink) made.get(name).element.querySelector("[role=listbox]")?.focus({ preventScroll: true });
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
}

document.body.append(
  el(
    "header",
    {},
    el("h1", {}, report.title, " ", el("span", { class: `verdict ${report.verdict}` }, report.verdict)),
    el("p", {}, el("strong", {}, report.detail[0].toUpperCase() + report.detail.slice(1)), " ", muted(`· ${report.effort}`)),
    el("nav", { "aria-label": "Parts of the report" }, tabs, el("button", { type: "button", onclick: switchTheme }, "Light or dark")),
  ),
  main,
  el("footer", { class: "muted" }, `loopwalk · ${report.stamps} · ${report.made}`),
);
addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  const search = main.querySelector(":scope > :not([hidden]) [type=search]");
  if (event.key !== "/" || !search || event.target === search) return;
  event.preventDefault();
  search.focus();
});
route();
