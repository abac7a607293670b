// What the run tried, and what it never tried.

function coverageView() {
  const section = (heading, done, all, verb, content, remark) =>
    el(
      "section",
      {},
      el("h2", {}, heading, " ", muted(`${figure(done)} of ${figure(all)} ${verb}`)),
      el("div", { class: "panel" }, content, remark && empty(remark)),
    );
  const points = report.loop.flatMap((step) => step.points.map(([point, calls]) => [step.step, point, calls]));
  const pointRows = points.map(([step, point, calls]) => [step, el("code", {}, point), calls || badge("doubt", "none")]);
  const commandRows = report.commands.map(([name, declared, calls, answered, kills, failedWrites, races, experiments]) => [
    [el("code", {}, name), !declared && [" ", muted("not declared")]],
    calls || badge("doubt", "none"),
    answered || (calls ? badge("doubt", "never") : ""),
    ...[kills, failedWrites, races].map((count) => count || ""),
    experiments.length ? muted(experiments.join(", ")) : "",
  ]);
  const oracleRows = report.oracles.map(([name, severity, checked, fired, unknown, summary, why]) => [
    el("span", { class: "whole" }, name),
    severity === "off" ? badge("doubt", "off") : muted(severity),
    checked || (severity === "off" ? "" : badge("doubt", "none")),
    ...[fired, unknown].map((count) => (severity === "off" ? "" : count)),
    muted(titled([summary && `${summary}.`, why].filter(Boolean).join(" "))),
  ]);
  const having = (rows, column) => rows.filter((row) => row[column]).length;
  const oraclesOn = report.oracles.filter((row) => row[1] !== "off").length;
  const element = el(
    "div",
    {},
    note({ heading: "In short", rows: report.coverage }),
    report.neverTried.length > 0 && note({ tone: "doubt", heading: "Never tried", rows: report.neverTried }),
    section("Commands", having(report.commands, 3), commandRows.length, "answered",
      table(["Command", "Calls", "Answered", "Kills", "Failed writes", "Races", "Laws and other probes"], commandRows, [1, 2, 3, 4, 5]),
      report.callsNote),
    section("Oracles", having(report.oracles, 2), oraclesOn, "made checks",
      table(["Oracle", "Grade", "Checks", "Objections", "Unknown", "What it checks"], oracleRows, [2, 3, 4]),
      "Many objections may be occurrences of one finding, and a search keeps only the shortest."),
    points.length > 0 &&
      section("Points", having(points, 2), points.length, "covered", table(["Step", "Point", "Calls"], pointRows, [2])),
  );
  return { element };
}
