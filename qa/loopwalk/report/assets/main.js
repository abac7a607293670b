// The frame of the page. The address says what is shown, so Back works and a step can be linked to.
// What is too much for an address, such as the scroll position, is kept with its entry in the history.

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
let shownView = null;
let saving = null;

function route() {
  const [path, query = ""] = location.hash.slice(1).split("?");
  const [asked, ...place] = path.split("/");
  const name = VIEWS.has(asked) ? asked : VIEWS.keys().next().value;
  const left = history.state;
  clearTimeout(saving);
  if (!made.has(name)) {
    made.set(name, VIEWS.get(name)[1]());
    main.append(made.get(name).element);
  }
  shownView = made.get(name);
  const followedLink = main.contains(document.activeElement) && !shownView.element.contains(document.activeElement);
  for (const view of made.values()) view.element.hidden = view !== shownView;
  for (const tab of tabs) tab.setAttribute("aria-current", tab.hash === `#${name}` ? "page" : "false");
  if (followedLink) scrollTo(0, 0);
  if (left) for (const card of cardsOf(shownView)) setOpen(card, left.open.includes(card.dataset.group));
  shownView.show?.(place, new URLSearchParams(query));
  // The link that had the focus is now hidden.
  if (followedLink) shownView.element.querySelector("[role=listbox]")?.focus({ preventScroll: true });
  if (left) scrollTo(0, left.y);
}

const cardsOf = (view) => [...view.element.querySelectorAll("[data-group]")];

function savePlace() {
  const open = cardsOf(shownView).filter((card) => card.open).map((card) => card.dataset.group);
  history.replaceState({ y: scrollY, open }, "");
}

function savePlaceSoon() {
  clearTimeout(saving);
  saving = setTimeout(savePlace, 300);
}

// A browser may refuse storage to a page that is opened as a file.
function storedTheme(theme) {
  try {
    if (theme) localStorage.setItem("loopwalk-theme", theme);
    return localStorage.getItem("loopwalk-theme");
  } catch {
    return theme;
  }
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = storedTheme(dark ? "light" : "dark");
}

if (storedTheme()) document.documentElement.dataset.theme = storedTheme();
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
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
addEventListener("click", (event) => event.target.closest("a") && savePlace(), true);
addEventListener("beforeunload", savePlace);
addEventListener("scroll", savePlaceSoon);
addEventListener("toggle", savePlaceSoon, true);
addEventListener("keydown", (event) => {
  const search = main.querySelector(":scope > :not([hidden]) [type=search]");
  if (event.key !== "/" || !search || event.target === search) return;
  event.preventDefault();
  search.focus();
});
route();
