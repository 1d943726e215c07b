// Space-time pictures, with time running down: strips side by side, and a cursor at the tick shown.

const pictureHeight = 400;
const tallestRow = 24;
const widestTapeCell = 56;
const narrowestNamedColumn = 44;

function valuePicture() {
  const strips = [valueStrip("Neurons", facts.inputs, facts.neurons, "var(--symbol-1)")];
  if (facts.inputs > 0) strips.unshift(valueStrip("Inputs", 0, facts.inputs, "var(--symbol-2)"));
  return { title: "Values", frames: [...frames.keys()], strips };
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
    onpointerdown: ({ offsetY }) => shownFrame.set(rows[Math.floor(offsetY / rowHeight)] ?? rows.at(-1)),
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
    ...strips.map((strip) => legend(html("b", {}, strip.title), strip.keys, html("span", {}, strip.caption))));
  strips.forEach((strip, i) => {
    const cellWidth = paintRows(canvases[i], strip, [...rows.keys()], rowHeight);
    if (!strip.nameAt || cellWidth < narrowestNamedColumn) return;
    footers[i].append(...Array.from({ length: strip.columns }, (_, column) => html("span", {}, strip.nameAt(column))));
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
  pictures.push(valuePicture());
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
