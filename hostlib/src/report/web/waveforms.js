// The inputs, the outputs and their error against time, with one cursor.

const waveHeight = 160;

function waveLine(name, samples) {
  const points = samples.map((value, i) => [i + 1, value]).filter(([, value]) => value !== null);
  return { name, kind: "measured", points, isDots: data.waveforms.oneResult && points.length < samples.length };
}

const waveChart = (y, series) => ({ title: `${y} against time`, x: "tick", y, series });

function errorWave({ name, errors, bound }) {
  const level = (value, isMirror) =>
    ({ name: "proved bound", kind: "built", points: [[0, value], [errors.length, value]], isMirror });
  const bounds = bound === undefined ? [] : [level(bound, false), level(-bound, true)];
  return waveChart(`error of ${name}`, [waveLine("error", errors), ...bounds]);
}

/** A heading, with a menu if there are several signals. */
function waveHeading(title, waves, choose) {
  const onchange = ({ target }) => choose(waves[target.selectedIndex]);
  return html("h3", {}, title, waves.length > 1
    && html("select", { "aria-label": title, onchange }, waves.map(({ name }) => html("option", {}, name))));
}

/** The result of the sequence that the cursor is in, as bars on one axis. */
function showResult(section, outputs, cursor) {
  const holder = html("div", { id: "result-bars" });
  section.append(holder);
  cursor.follow((time) => {
    const samples = outputs[0].values;
    const later = samples.findIndex((value, i) => value !== null && i + 1 >= time);
    const end = later >= 0 ? later : samples.findLastIndex((value) => value !== null);
    if (end < 0) return;
    const results = outputs.slice(0, mostOutputsListed).map(({ name, values }) => ({ name, value: values[end] }));
    const largest = Math.max(...outputs.map(({ values }) => values[end]));
    const [low, high] = [Math.min(0, ...results.map(({ value }) => value)), Math.max(0, largest)];
    const share = (value) => `${(100 * (value - low)) / (high - low || 1)}%`;
    holder.replaceChildren(html("h3", {}, `The result at tick ${grouped(end + 1)}`),
      ...results.map(({ name, value }) => html("div", { class: value === largest ? "bar largest" : "bar" },
        html("span", { class: "code" }, name),
        html("i", { style: `--from: ${share(Math.min(value, 0))}; --to: ${share(Math.max(value, 0))}` }),
        html("span", { class: "number" }, value === largest && "largest: ", readable(value)))));
  });
}

function showWaveforms() {
  const section = byId("waveforms");
  section.hidden = !data.waveforms;
  if (section.hidden) return;
  const { inputs, outputs, length, delay, oneResult } = data.waveforms;
  section.append(lead(
    length < facts.length ? `Every one of the first ${grouped(length)} ticks, of ${grouped(facts.length)}.` : "Every tick of the run.",
    frames.at(-1).resets > 0 && " The ticks are counted on through all sequences.",
    delay > 0 && ` An output comes ${counted(delay, "tick")} after its input.`,
    " Point at a chart, or use the arrow keys in it, to read a sample."));
  const cursor = observable(0);
  shownFrame.follow((index) => cursor.set(frames[index].time));
  const choose = (time) => shownFrame.set(frames.findLastIndex((frame) => frame.time <= time));
  const options = { cursor, choose, height: waveHeight, span: [0, length] };
  const valueWave = ({ name, values }) => waveChart(name, [waveLine(name, values)]);

  if (oneResult && outputs.length > 1) showResult(section, outputs, cursor);
  if (inputs.length > 0) {
    const showInput = showChart(section, valueWave(inputs[0]),
      { ...options, heading: waveHeading("Input", inputs, (wave) => showInput(valueWave(wave))) });
  }
  // The bars and the section on errors already show the one result of a single sequence.
  if (oneResult && outputs.length > 1 && outputs[0].values.filter((value) => value !== null).length === 1) return;
  const showOutput = showChart(section, valueWave(outputs[0]), {
    ...options,
    heading: waveHeading("Output", outputs, (wave) => {
      showOutput(valueWave(wave));
      showError?.(errorWave(wave));
    }),
  });
  const showError = outputs[0].errors
    && showChart(section, errorWave(outputs[0]), { ...options, heading: html("h3", {}, "That output's error") });
}
