// One walk over the steps of the loop, with its counters below on the same axis.
// Marks of one sort share a path, so that ten thousand steps are still a handful of elements.

const LANE = 22;
const PLOT = 40;
const GAP = 12;
const AXIS = 20;

// The worst thing about a step, its branches included.
function toneOf(step) {
  const within = [step, ...(step.branches ?? []).flatMap((branch) => branch.steps)];
  const standings = within.flatMap((inner) => inner.findings ?? []).map(([standing]) => standing);
  return Object.keys(STANDINGS).find((standing) => standings.includes(standing)) ?? (step.doubt ? "doubt" : "");
}

function timeline(walk, width, pick) {
  const { steps, counters } = walk;
  const names = [...report.loop.map((entry) => entry.step), report.loop.length ? "(outside)" : "steps"];
  const lanes = steps.some((step) => step.lane === report.loop.length) ? names : names.slice(0, -1);
  const longest = Math.max(...[...lanes, ...counters.map(({ name }) => name)].map((name) => name.length));
  const left = Math.min(longest * 7 + 16, width * 0.3);
  const pitch = Math.min((width - left - 44) / steps.length, 60);
  const right = left + pitch * steps.length;
  const x = (index) => +(left + pitch * (index + 0.5)).toFixed(2);
  const y = (step) => LANE * (step.lane + 0.5);
  const top = (number) => lanes.length * LANE + GAP + number * (PLOT + GAP);
  const bottom = top(counters.length) - GAP;
  const label = (name, middle) => {
    const room = Math.floor((left - 16) / 7);
    const text = name.length > room ? `${name.slice(0, room - 1)}…` : name;
    return svg("text", { x: left - 10, y: middle, class: "end" }, svg("title", {}, name), text);
  };
  const band = (from, height) => svg("rect", { x: left, y: from, width: right - left, height, rx: 3, class: "band" });

  const marks = { agent: "", call: "", refused: "", doubt: "", smell: "", provoked: "", held: "", excused: "", new: "" };
  steps.forEach((step, index) => {
    const tone = toneOf(step);
    const sort = tone || (step.agent ? "agent" : step.calls.every((call) => call.answered) ? "call" : "refused");
    const wide = Math.max(Math.min(pitch * 0.7, 12), tone ? 3 : 0.6);
    const high = tone ? 18 : step.agent ? 5 : 12;
    marks[sort] += `M${(x(index) - wide / 2).toFixed(2)} ${y(step) - high / 2}h${wide.toFixed(2)}v${high}h-${wide.toFixed(2)}z`;
  });

  const plot = ({ name, points }, number) => {
    const values = points.map((point) => point[1]);
    const low = values.reduce((least, value) => Math.min(least, value), 0);
    const high = values.reduce((most, value) => Math.max(most, value), low);
    const level = (value) => (top(number) + PLOT - 5 - ((value - low) / (high - low || 1)) * (PLOT - 10)).toFixed(1);
    // The line breaks where the counter's scope changes, as it may start again there.
    const line = points.map(([index, value, fresh], place) =>
      place && !fresh ? `H${x(index)}V${level(value)}` : `M${x(index)} ${level(value)}h0`,
    );
    const dots = pitch > 4 ? points.map(([index, value]) => `M${x(index)} ${level(value)}h0`) : [];
    return svg(
      "g",
      { class: "counter", "data-counter": name },
      band(top(number), PLOT),
      label(name, top(number) + PLOT / 2),
      svg("path", { d: line.join(""), class: "line" }),
      svg("path", { d: dots.join(""), class: "dots" }),
      [...new Set([high, low])].map((value) => svg("text", { x: right + 6, y: level(value), class: "scale" }, figure(value))),
    );
  };

  const every = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4].find((interval) => interval * pitch >= 60) ?? 1e5;
  const ticks = Array.from({ length: Math.floor(steps.length / every) }, (_, index) => (index + 1) * every);
  const cursor = svg("rect", { y: 0, height: bottom, width: Math.max(Math.min(pitch, 20), 2), rx: 2, class: "cursor" });
  const element = svg(
    "svg",
    { width, height: bottom + AXIS, role: "img", "aria-label": `Timeline of ${walk.name}`, class: "timeline" },
    lanes.map((name, lane) => [band(lane * LANE + 1, LANE - 2), label(name, LANE * (lane + 0.5))]),
    counters.map(plot),
    cursor,
    svg("path", { d: steps.map((step, index) => `${index ? "L" : "M"}${x(index)} ${y(step)}`).join(""), class: "thread" }),
    Object.entries(marks).map(([sort, d]) => d && svg("path", { d, class: `mark ${sort}` })),
    ticks.map((number) => svg("text", { x: x(number - 1), y: bottom + 12, class: "scale middle" }, figure(number))),
  );
  element.addEventListener("click", (event) => {
    const offset = event.clientX - element.getBoundingClientRect().left - left;
    if (offset >= 0) pick(Math.floor(offset / pitch));
  });
  return { element, point: (index) => cursor.setAttribute("x", x(index) - cursor.getAttribute("width") / 2) };
}

function timelineKey() {
  const sorts = { call: "answered", refused: "refused", agent: "file edit", new: "violation", ...(report.comparison && { excused: "not shown to be new" }), held: "held", smell: "smell" };
  return el("span", { class: "key" }, Object.entries(sorts).map(([sort, text]) => el("span", { class: sort }, text)));
}
