// Space-time pictures, with time running down: strips side by side, and a cursor at the tick shown.

const pictureHeight = 400;
const tallestRow = 24;
const widestTapeCell = 56;
const narrowestLevelName = 60;
const narrowestNamedColumn = 8;

/** `span` lists frames with an even step. A model's outputs share a scale, so that they can be compared. */
function valuePicture(title, span) {
  const slots = (first, count) => Array.from({ length: count }, (_, i) => first + i);
  const outputs = facts.model ? signals.outputs.map((neuron) => facts.inputs + neuron) : [];
  const isOutput = new Set(outputs);
  const strips = [
    valueStrip("Inputs", slots(0, facts.inputs), "var(--symbol-2)"),
    valueStrip("Neurons", slots(facts.inputs, facts.neurons).filter((slot) => !isOutput.has(slot)), "var(--symbol-1)"),
    valueStrip("Outputs", outputs, "var(--symbol-3)", true),
  ].filter((strip) => strip.columns > 0).map((strip) =>
    ({ ...strip, paint: (context, row, ...size) => strip.paint(context, span[row], ...size) }));
  return { title, frames: span, strips };
}

/** Each column's name, upright if it is narrow. If that will not fit either, the first and the last. */
function columnNames(holder, { columns, nameAt }, cellWidth) {
  const areAll = cellWidth >= narrowestNamedColumn;
  holder.classList.toggle("upright", cellWidth < narrowestLevelName);
  holder.classList.toggle("ends", !areAll);
  if (areAll) holder.style.fontSize = `${Math.min(11, cellWidth)}px`;
  const named = areAll ? [...Array(columns).keys()] : [...new Set([0, columns - 1])];
  holder.append(...named.map((column) => html("span", {}, nameAt(column))));
}

function stepText(rows) {
  const step = frames[rows[Math.min(2, rows.length - 1)]].time - frames[rows[Math.min(1, rows.length - 1)]].time;
  return step > 1 && note(`The rows are ${grouped(step)} ticks apart, but for the last.`);
}

/** Draws these of the strip's rows, and returns the width of a column. */
function paintRows(canvas, strip, rows, rowHeight) {
  const room = canvas.parentElement.clientWidth;
  const cellWidth = room / strip.columns;
  // Rows of whole pixels leave no seams.
  const rowPixels = Math.ceil(rowHeight * devicePixelRatio);
  canvas.width = Math.ceil(cellWidth * strip.columns * devicePixelRatio);
  canvas.height = rowPixels * rows.length;
  canvas.style.cssText = `width: ${cellWidth * strip.columns}px; height: ${rowHeight * rows.length}px`;
  const context = canvas.getContext("2d");
  const font = `${Math.min(13, rowHeight - 2)}px ui-monospace, monospace`;
  Object.assign(context, { font, textAlign: "center", textBaseline: "middle", lineWidth: 2 });
  rows.forEach((row, place) => {
    context.setTransform(devicePixelRatio, 0, 0, rowPixels / rowHeight, 0, place * rowPixels);
    strip.paint(context, row, cellWidth, rowHeight);
  });
  return cellWidth;
}

function tickLabels(rows, rowHeight) {
  const gap = Math.ceil(44 / rowHeight);
  const marked = [...rows.keys()].filter((row) => row % gap === 0 && row <= rows.length - gap);
  return [...new Set([...marked, rows.length - 1])].map((row) =>
    html("span", { style: `top: ${(row + 0.5) * rowHeight}px` }, grouped(frames[rows[row]].time)));
}

function stripStyle({ columns, nameAt }) {
  return `flex-grow: ${Math.sqrt(columns)}; max-width: ${nameAt ? "none" : `${columns * widestTapeCell}px`}`;
}

/** Returns a function that moves the cursor to the tick shown. */
function drawPicture(holder, { frames: rows, strips }) {
  const rowHeight = Math.min(tallestRow, pictureHeight / rows.length);
  const axisWidth = 7 * Math.max(3, grouped(frames[rows.at(-1)].time).length) + 6;
  const band = (labels, contents, ...more) => html("div", { class: "strips" },
    html("div", { class: "axis", style: `width: ${axisWidth}px` }, labels),
    strips.map((strip, i) => html("div", { style: stripStyle(strip) }, contents[i])),
    more);
  const canvases = strips.map((strip) => html("canvas", {
    role: "img",
    "aria-label": `${strip.title} against time`,
    onclick: ({ offsetY }) => shownFrame.set(rows[Math.floor(offsetY / rowHeight)] ?? rows.at(-1)),
    onpointermove: ({ target, offsetX }) =>
      (target.title = strip.nameAt?.(Math.floor((offsetX / target.clientWidth) * strip.columns)) ?? ""),
  }));
  // Under a strip go its columns' names or, for a tape, the cursor's row at full height.
  const footers = strips.map((strip) => (strip.nameAt ? html("div", { class: "names" }) : html("canvas")));
  const hasCloseUp = !strips[0].nameAt && rowHeight < smallestLetteredCell && strips.every((strip) => strip.columns <= 100);
  const cursor = html("div", { class: "cursor" });
  holder.replaceChildren(
    band(tickLabels(rows, rowHeight), canvases, cursor),
    hasCloseUp || strips[0].nameAt ? band(hasCloseUp && html("span", { style: "top: 50%" }, "now"), footers) : "",
    ...strips.map((strip) => legend(html("b", {}, strip.title), strip.keys, html("span", {}, strip.caption))),
    stepText(rows) || "");
  strips.forEach((strip, i) => {
    const cellWidth = paintRows(canvases[i], strip, [...rows.keys()], rowHeight);
    if (strip.nameAt) columnNames(footers[i], strip, cellWidth);
  });
  const width = canvases.at(-1).getBoundingClientRect().right - canvases[0].getBoundingClientRect().left;

  return () => {
    const row = shownFrame.get() > rows.at(-1) ? -1 : rows.findLastIndex((frame) => frame <= shownFrame.get());
    cursor.hidden = row < 0;
    cursor.style.cssText = `left: ${axisWidth + 10}px; top: ${row * rowHeight}px; width: ${width}px; height: ${rowHeight}px`;
    // A tick between two rows has no close-up of its own.
    const closeUp = rows[row] === shownFrame.get() ? row : null;
    if (hasCloseUp) strips.forEach((strip, i) => paintRows(footers[i], closeUp === null ? { ...strip, paint() {} } : strip, [closeUp], tallestRow));
  };
}

function showPictures() {
  const pictures = data.pictures.map((picture) => ({ ...picture, strips: picture.strips.map(tapeStrip) }));
  pictures.push(...data.spans.map((span, i) => valuePicture(i === 0 ? "Values" : "First values", span)));
  const holder = html("div");
  const sampling = frames.length <= facts.length && ` The slider has ${grouped(frames.length)} of the ticks.`;
  const hint = facts.lacksWord && frames.length < 30 && " --input gives the machine a word.";
  byId("run").append(
    lead(`Run on ${facts.stimulus} in fixed point, and read from the neurons. Time runs down; click on a tick to go to it.`, sampling, hint),
    holder);
  let shown = null;
  let moveCursor = null;

  function draw() {
    moveCursor = drawPicture(holder, shown);
    moveCursor();
  }

  holder.before(tabs(pictures.map((picture) => picture.title), (index) => {
    shown = pictures[index];
    draw();
  }));
  shownFrame.follow(() => moveCursor());
  whenRestyled(holder, draw);
}
