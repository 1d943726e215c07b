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
  return facts.canHalt ? "not yet halted" : "the net has no halt";
}

/** What the widths are proved for. */
function conditions() {
  if (facts.guarantee === "tested") return "on the calibration data only";
  const { cells, ticks } = facts.conditions;
  const parts = [cells && counted(cells, "cell"), ticks && counted(ticks, "tick")];
  return parts.some(Boolean) ? `for ${parts.filter(Boolean).join(" and ")}` : "for ever";
}

function showSummary() {
  document.title = `${facts.name}: satlin report`;
  byId("name").textContent = facts.name;
  byId("promise").textContent = facts.promise;
  const widest = (column) => column.slice(facts.inputs, firstLet).reduce((a, b) => Math.max(a, b), 0);
  const built = widest(signals.built);
  const chain = `${data.checks[0].link.split(" ")[0]} to ${data.checks.at(-1).link.split(" ").at(-1)}`;
  byId("tiles").append(
    tile("Neurons", grouped(facts.neurons), counted(facts.weights, "weight")),
    tile("Ticks run", grouped(facts.length), runEnding()),
    tile("Widest neuron", counted(widest(signals.bits), "bit"),
      facts.tails > 0 ? `${built} as built, with tails in RAM` : conditions()),
    facts.guarantee === "tested" ? tile("Error bound", "None", "calibrated on data")
      : tile("Error bound", facts.exact ? "Exact" : roughBound(facts.error_bound), conditions()),
    tile("Checks", facts.verdict, chain, verdictTones[facts.verdict]));
}
