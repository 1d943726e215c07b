// The verdict of each link in the chain from the source down.

function showChecks() {
  const rows = data.checks.map(({ link, verdict, method }) =>
    html("div", { class: "link" },
      html("b", {}, link),
      badge(verdict, verdictTones[verdict]),
      html("span", {}, asFlags(method))));
  const isUndecided = data.checks.some((link) => link.verdict === "unknown");
  // An exact net has little to say of its error, which leaves room beside the precision chart.
  if (!facts.rounds) byId("errors").after(byId("checks"));
  fill(byId("checks"), {}, [rows, isUndecided && note("--time-limit, or satlin check, gives a check longer.")]);
}
