// The comparison of two releases.

function comparisonView() {
  const { groups, changes, notRun, untried } = report.comparison;
  const headings = { new: "New", fixed: "Fixed", unchanged: "Unchanged", unchecked: "Could not tell", going_back: "Smells on going back" };
  const sorts = Object.entries(headings).filter(([sort]) => groups[sort].length);
  // "New" on a card would be wrong for what the old release had.
  const card = (sort) => (group, index) =>
    groupCard(sort === "new" ? group : { ...group, standing: sort === "fixed" ? sort : group.standing.replace(/new|excused/, "violation") },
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
    change.count > 1 ? change.count : "",
  ];
  const command = ({ command, rows }) =>
    fold(
      [
        el("span", { class: "title" }, el("code", {}, command)),
        el("span", { class: "aside" }, `${counted(rows.length, "change")}: ${[...new Set(rows.map((change) => change.aspect))].join(", ")}`),
      ],
      () => table(["What", "Where", "Old", "New", "First seen in", "Calls"], rows.map(row), [5]),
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
  for (const card of element.querySelectorAll("[data-group]")) {
    card.firstChild.addEventListener("click", () =>
      setAddress(card.open ? "#comparison" : `#comparison/${encodeURIComponent(card.dataset.group)}`),
    );
  }
  const show = ([id]) => [...element.querySelectorAll("[data-group]")].filter((card) => card.dataset.group === id).forEach(reveal);
  return { element, show };
}
