// Proved error beside observed error.

const mostOutputsListed = 100;

function errorTable(outputs) {
  const columns = [["bound", "Proved", roughBound], ["found", "Worst found", rough], ["observed", "This run", rough]]
    .filter(([field]) => field in outputs[0]);
  return html("div", { class: "scroller short", tabindex: 0 }, numberTable(["Output", ...columns.map(([, title]) => title)],
    outputs.slice(0, mostOutputsListed).map((output) => [output.name, ...columns.map(([field, , text]) => text(output[field]))])));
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
    showChart(section, errors.chart);
    section.append(errorTable(errors.outputs),
      note(facts.guarantee === "tested" ? "Against the model in double precision" : "Against the unrounded net at 200 more fraction bits",
        `, over ${compared} of the run.`,
        errors.observed > 0 && ` The run's largest error is at tick ${grouped(errors.observedAt)}.`,
        errors.outputs.length > mostOutputsListed && ` The table has the first ${mostOutputsListed} outputs.`,
        facts.guarantee === "tested" && " Calibration proves no bound."));
  }
}
