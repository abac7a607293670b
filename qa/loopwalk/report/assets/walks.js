// A walk: its timeline, the list of its steps, and the chosen step in full.

const ROW = 28; // the height of a step in the list, as in the style sheet

function moveByKey(event, steps, current, pick) {
  const moves = {
    ArrowDown: () => current + 1,
    ArrowRight: () => current + 1,
    ArrowUp: () => current - 1,
    ArrowLeft: () => current - 1,
    PageDown: () => current + 10,
    PageUp: () => current - 10,
    Home: () => 0,
    End: () => steps.length - 1,
    n: () => steps.findIndex((step, index) => index > current && toneOf(step)),
    p: () => steps.findLastIndex((step, index) => index < current && toneOf(step)),
  };
  if (!Object.hasOwn(moves, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  const next = moves[event.key]();
  if (next >= 0 || event.key === "PageUp") pick(next);
}

// Only the rows in sight exist, however long the walk is.
function stepList(steps, pick) {
  const rows = el("div", { role: "presentation" });
  const element = el("div", { class: "steps", role: "listbox", tabindex: 0, "aria-label": "Steps" }, rows);
  let current = 0;
  rows.style.height = `${steps.length * ROW}px`;

  function row(index) {
    const step = steps[index];
    const tone = toneOf(step);
    const made = el(
      "div",
      {
        role: "option",
        id: `step-${index + 1}`,
        class: step.agent ? "agent" : null,
        "aria-selected": String(index === current),
        "aria-posinset": index + 1,
        "aria-setsize": steps.length,
        "data-index": index,
      },
      el("span", { class: "number" }, figure(index + 1)),
      el("code", {}, step.label),
      tone && badge(tone),
    );
    made.style.top = `${index * ROW}px`;
    return made;
  }

  function draw() {
    const first = Math.max(Math.floor(element.scrollTop / ROW) - 10, 0);
    const count = Math.min(Math.ceil(innerHeight / ROW) + 20, steps.length - first);
    refill(rows, Array.from({ length: count }, (_, offset) => row(first + offset)));
  }

  function point(index) {
    current = index;
    const [top, height] = [index * ROW, element.clientHeight];
    const lowest = top + ROW - height;
    if (top < element.scrollTop - ROW || lowest > element.scrollTop + ROW) element.scrollTop = top - height / 2;
    else element.scrollTop = Math.min(Math.max(element.scrollTop, lowest), top);
    element.setAttribute("aria-activedescendant", `step-${index + 1}`);
    draw();
  }

  element.addEventListener("scroll", draw);
  element.addEventListener("keydown", (event) => moveByKey(event, steps, current, pick));
  element.addEventListener("click", (event) => {
    const clicked = event.target.closest("[role=option]");
    if (clicked) pick(Number(clicked.dataset.index));
  });
  return { element, point };
}

function walkPanel(number) {
  const walk = report.walks[number];
  if (!walk.steps.length) return { element: empty("This walk took no step."), choose() {}, draw() {}, bringIntoView() {} };
  const chart = el("div", { class: "chart", tabindex: 0, role: "group", "aria-label": "Timeline" });
  const detail = el("article", { class: "detail", "aria-label": "The chosen step" });
  const list = stepList(walk.steps, pick);
  let [current, drawn] = [0, null];

  function draw() {
    if (!chart.clientWidth) return;
    drawn = timeline(walk, chart.clientWidth, pick);
    refill(chart, drawn.element);
    drawn.point(current);
  }

  function pick(index) {
    choose(index);
    setAddress(`#walks/${number + 1}/${current + 1}`);
    if (document.activeElement !== chart) list.element.focus({ preventScroll: true });
    list.element.querySelector("[aria-selected=true]").scrollIntoView({ block: "nearest" });
  }

  function choose(index, branch = []) {
    current = Math.max(0, Math.min(index, walk.steps.length - 1));
    const step = walk.steps[current];
    const place = [`Step ${figure(current + 1)}`, step.at, step.name, step.origin].filter(Boolean).join(" · ");
    refill(detail, el("p", { class: "muted" }, place), el("h3", {}, el("code", {}, step.label)), stepBody(step, branch));
    const chosen = detail.querySelector(".chosen");
    detail.scrollTop = 0;
    if (chosen) detail.scrollTop = chosen.offsetTop - 40;
    list.point(current);
    drawn?.point(current);
  }

  // On a narrow screen the step lies below the list, and the page itself must scroll.
  function bringIntoView() {
    const isBeside = detail.offsetTop <= list.element.offsetTop;
    if (isBeside) detail.parentElement.scrollIntoView({ block: "nearest" });
    else (detail.querySelector(".chosen") ?? detail).scrollIntoView({ block: "start" });
  }

  chart.addEventListener("keydown", (event) => moveByKey(event, walk.steps, current, pick));

  const hint = muted("Arrows move, and n and p jump to findings");
  const element = el(
    "div",
    {},
    el("div", { class: "panel" }, chart, el("p", { class: "caption" }, timelineKey(), hint)),
    el("div", { class: "panes" }, list.element, detail),
  );
  return { element, choose, draw, bringIntoView };
}

function walksView() {
  if (!report.walks.length) return { element: empty("No scenario was walked.") };
  const option = (walk, number) => {
    const marked = walk.steps.filter(toneOf).length;
    const text = `${walk.name} (${counted(walk.steps.length, "step")}${marked ? `, with findings at ${figure(marked)}` : ""})`;
    return el("option", { value: number + 1 }, text);
  };
  const chooser = el("select", { "aria-label": "Walk" }, report.walks.map(option));
  const description = muted();
  const holder = el("div");
  let [number, panel] = [null, null];

  function show(place) {
    const [walk, step, ...branch] = place.map((part) => Math.trunc(part) - 1);
    const wanted = report.walks[walk] ? walk : (number ?? 0);
    const fresh = wanted !== number;
    if (fresh) {
      [number, panel] = [wanted, walkPanel(wanted)];
      chooser.value = number + 1;
      refill(description, titled(report.walks[number].description));
      refill(holder, panel.element);
    }
    panel.draw();
    if (step >= 0) {
      panel.choose(step, branch);
      panel.bringIntoView();
    } else if (fresh) panel.choose(Math.max(report.walks[number].steps.findIndex(toneOf), 0));
  }

  chooser.addEventListener("change", () => (location.hash = `#walks/${chooser.value}`));
  addEventListener("resize", () => panel?.draw());
  return { element: el("div", {}, el("div", { class: "toolbar" }, chooser, description), holder), show };
}
