// What only a filter or a trained network has: a frequency response, and layers.

function showResponse() {
  const { response } = data;
  const section = byId("response");
  section.hidden = !response;
  if (response?.unavailable) section.append(lead(`There is no chart, since ${response.unavailable}`));
  else if (response) showChart(section, response, { cursor: observable(0) });
  if (response?.logarithmic) showChart(section, response.logarithmic, { cursor: observable(0), inDecades: true });
}

function showLayers() {
  const { layers } = data;
  const section = byId("layers");
  section.hidden = !layers;
  if (layers?.unavailable) section.append(lead(`Nothing was measured: ${layers.unavailable}`));
  if (!layers?.rows) return;
  const measured = layers.rows.filter((row) => "error" in row);
  const worst = measured.reduce((a, b) => (b.error > a.error ? b : a), measured[0]);
  const rows = layers.rows.map((row) => [row.name, row.operation, grouped(row.rows), grouped(row.weights),
    row.weight_bits || "", row.bits, "error" in row ? rough(row.error) : ""]);
  fill(section, {}, [
    worst?.error > 0 && lead("The most error comes from the layer ", html("b", {}, worst.name), ", all of its operations together."),
    html("div", { class: "scroller", tabindex: 0 },
      numberTable(["Layer", "Operation", "Units", "Weights", "Weight bits", "Value bits", "Error"], rows)),
    worst && note("A layer's error is the largest in any output when only that layer's weights and values are quantized, ",
      "and stands in the layer's first row. ",
      `It is measured in double precision over ${counted(layers.ticks, "tick")} of the run, and leaves out saturation.`)]);
}
