// Building elements. Strings only ever become text nodes, so an engine's output cannot become markup.

const report = JSON.parse(document.getElementById("data").textContent);

const STANDINGS = { new: "New violations", excused: "Not shown to be new", held: "Held", provoked: "Provoked", smell: "Smells" };

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

function el(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function refill(element, ...children) {
  element.replaceChildren();
  return filled(element, {}, children);
}

const figure = (number) => number.toLocaleString("en");
const counted = (number, noun, plural = `${noun}s`) => `${figure(number)} ${number === 1 ? noun : plural}`;
const badge = (tone, text = tone) => el("span", { class: `badge ${tone}` }, text);
const muted = (...children) => el("span", { class: "muted" }, children);
const empty = (text) => el("p", { class: "empty" }, titled(text));
const linked = (href, ...children) => (href ? el("a", { href }, children) : children);
const block = (text, tone = "") => el("pre", { class: tone, tabindex: 0 }, text);

// Titles name commands between backticks.
function titled(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? el("code", {}, part) : part));
}

function facts(rows) {
  const verbatim = ["call", "expected", "seen", "syscalls"];
  const shown = (label, text) => (typeof text === "string" && !verbatim.includes(label) ? titled(text) : text);
  const pair = ([label, text]) => [
    el("dt", {}, label),
    el("dd", { class: verbatim.includes(label) ? "verbatim" : null }, shown(label, text)),
  ];
  return el("dl", {}, rows.map(pair));
}

function table(headings, rows, numeric = []) {
  const cell = (tag) => (content, index) =>
    el(
      tag,
      // A narrow screen shows each row as a list, with the headings beside the values.
      { class: numeric.includes(index) ? "number" : null, "data-heading": headings[index] },
      typeof content === "number" ? figure(content) : content,
    );
  return el(
    "table",
    { class: "rows" },
    el("thead", {}, el("tr", {}, headings.map(cell("th")))),
    el("tbody", {}, rows.map((row) => el("tr", {}, row.map(cell("td"))))),
  );
}

// Its content is made when it is first opened.
function fold(summary, content, { open = false, ...attributes } = {}) {
  const details = el("details", { open, ...attributes }, el("summary", {}, summary));
  const fill = () => details.children.length === 1 && details.append(el("div", { class: "inside" }, content()));
  details.addEventListener("toggle", fill);
  if (open) fill();
  return details;
}

// The browser's own event comes too late for scrolling to what is inside.
function setOpen(details, open) {
  details.open = open;
  if (open) details.dispatchEvent(new Event("toggle"));
}

function setAddress(hash) {
  history.replaceState(history.state, "", hash);
}

function copyButton(label, text) {
  const button = el("button", { type: "button", "aria-live": "polite" }, label);
  button.addEventListener("click", async () => {
    button.textContent = (await copied(text)) ? "Copied" : "Cannot copy";
    button.focus();
    setTimeout(() => (button.textContent = label), 1500);
  });
  return button;
}

async function copied(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page that a CI serves over plain HTTP has no clipboard API.
    const area = document.body.appendChild(el("textarea", { class: "offscreen" }, text));
    area.select();
    const done = document.execCommand("copy");
    area.remove();
    return done;
  }
}
