// The headline figures.

const verdictTones = { proved: "good", bounded: "fair", tested: "fair", unknown: "fair", refuted: "bad" };

function tile(label, figure, detail, tone = "") {
  return html("div", { class: "tile" },
    html("span", { class: "note" }, label),
    html("strong", { class: tone }, figure),
    html("span", { class: "note" }, detail));
}

function runEnding() {
  if (facts.outOfTime) return "stopped at the time limit";
  if (facts.status !== "running") return facts.status.replaceAll("-", " ");
  return facts.canHalt && !facts.findings.some(([name]) => name === "accepted") ? "not yet halted" : "to the end of the run";
}

/** What the widths are proved for. */
function conditions() {
  if (facts.guarantee === "tested") return "on the calibration data only";
  const { cells, ticks } = facts.conditions;
  const parts = [cells && counted(cells, "cell"), ticks && counted(ticks, "tick")];
  return parts.some(Boolean) ? `for ${parts.filter(Boolean).join(" and ")}` : "for ever";
}

const longestFinding = 120;

function findingText(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return readable(value);
  const text = typeof value === "string" ? value : Object.entries(value).map((pair) => pair.join(" ")).join(", ");
  return text.length > longestFinding ? `${text.slice(0, longestFinding)}… (${counted(text.length, "character")})` : text;
}

/** What the run was on, and what came of it. */
function showFindings() {
  const { saturated, observed } = data.errors;
  const findings = [["run on", facts.stimulus], ...facts.findings,
    ...(saturated === undefined ? [] : [["saturated rows", saturated]]),
    ...(facts.rounds && observed !== undefined ? [["largest error seen", rough(observed)]] : [])];
  byId("findings").append(...findings.map(([name, value]) =>
    html("div", {}, html("dt", {}, name.replaceAll("_", " ")), html("dd", {}, findingText(value) || "empty"))));
  if (saturated > 0) {
    byId("warning").append(`The signal left the calibrated ranges in ${counted(saturated, "row")} of the result, `,
      `which may be wrong by any amount. The largest error seen is ${rough(observed)}. Calibrate on data that covers this signal.`);
  }
}

function showSummary() {
  document.title = `${facts.name}: satlin report`;
  byId("name").textContent = facts.name;
  byId("promise").textContent = facts.promise;
  const widest = (column) => column.slice(facts.inputs, firstLet).reduce((a, b) => Math.max(a, b), 0);
  const built = widest(signals.built);
  const widestSlot = signals.bits.indexOf(widest(signals.bits), facts.inputs);
  const widestName = html("button", { type: "button", class: "code", onclick: () => reveal(widestSlot) }, signals.name[widestSlot]);
  const chain = `${data.checks[0].link.split(" ")[0]} to ${data.checks.at(-1).link.split(" ").at(-1)}`;
  byId("tiles").append(
    tile("Neurons", grouped(facts.neurons), counted(facts.weights, "weight")),
    tile("Ticks run", grouped(facts.length), runEnding()),
    tile("Widest neuron", counted(widest(signals.bits), "bit"),
      [widestName, " ", facts.tails > 0 ? `${built} as built, with tails in RAM` : conditions()]),
    facts.guarantee === "tested" ? tile("Error bound", "None", "calibrated on data")
      : tile("Error bound", facts.exact ? "Exact" : roughBound(facts.error_bound), conditions()),
    tile("Checks", facts.verdict, chain, verdictTones[facts.verdict]));
  showFindings();
}
