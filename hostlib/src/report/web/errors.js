// Proved error beside observed error.

const mostOutputsListed = 100;

function errorTable(outputs) {
  const columns = [["bound", "Proved", roughBound], ["found", "Worst found", rough], ["observed", "This run", rough]]
    .filter(([field]) => field in outputs[0]);
  const cell = (tag, text) => html(tag, { class: "number" }, text);
  return html("div", { class: "scroller short" }, html("table", {},
    html("tr", {}, html("th", {}, "Output"), columns.map(([, title]) => cell("th", title))),
    outputs.slice(0, mostOutputsListed).map((output) => html("tr", {},
      html("td", { class: "code" }, output.name),
      columns.map(([field, , text]) => cell("td", text(output[field])))))));
}

function showErrors() {
  const { errors } = data;
  const section = byId("errors");
  if (errors.unavailable) {
    section.append(lead(`Nothing was measured: ${asFlags(errors.unavailable)}`));
    return;
  }
  const compared = `${errors.ticks < facts.length ? "the first" : "all"} ${counted(errors.ticks, "tick")}`;
  if (facts.breaksBound) section.append(lead(badge("An error is above its bound", "bad"), " That is a fault in satlin."));
  if (!facts.rounds) {
    section.append(
      html("div", { class: "tiles" },
        tile("Proved", roughBound(facts.error_bound ?? 0), `${facts.exact ? "in every neuron" : facts.evidence}, ${conditions()}`),
        tile("Observed", rough(errors.observed), `in ${compared}`)),
      note("The net rounds nothing: a tick that needs more bits than there are is not taken. Every neuron was ",
        "compared with the reference stepper, which works in rationals."));
  } else {
    showChart(section, errors.chart, false);
    section.append(errorTable(errors.outputs),
      note(`Against the unrounded net at 200 more binary places, over ${compared} of the run`,
        facts.model ? ", in the model's units." : ".",
        errors.outputs.length > mostOutputsListed && ` The table has the first ${mostOutputsListed} outputs.`,
        facts.guarantee === "tested" && " Calibration proves no bound."));
  }
}
