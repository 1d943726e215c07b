// Space-time pictures, with time running down: of tapes and stacks, and of the neurons' values.
// A strip has a `title`, `columns`, a `caption`, `keys`, and `paint(context, row, width, height, colour)`,
// which draws one row of cells of that size at the context's origin.

const pictureHeight = 420;
const largestCell = 24;
const smallestLetteredCell = 12;

function symbolColour(symbol) {
  return symbol <= 8 ? `var(--symbol-${symbol})` : `hsl(${(symbol * 137.5) % 360} 55% 58%)`;
}

function tapeStrip(strip) {
  const used = new Set(strip.rows.flatMap((runs) => runs.filter((_, i) => i % 3 === 1)));
  const symbols = [...used].filter((symbol) => symbol > 0).sort((a, b) => a - b);
  const scale = strip.cellsInColumn > 1 ? `, ${grouped(strip.cellsInColumn)} to a column` : "";

  function paint(context, row, width, height, colour) {
    const runs = strip.rows[row];
    for (let i = 0, column = 0; i < runs.length; column += runs[i], i += 3) {
      const [length, symbol, shade] = runs.slice(i, i + 3);
      if (symbol === 0) continue;
      context.globalAlpha = shade / strip.shades;
      context.fillStyle = colour(symbolColour(symbol));
      context.fillRect(column * width, 0, length * width, height);
      context.globalAlpha = 1;
      if (Math.min(width, height) < smallestLetteredCell) continue;
      context.fillStyle = colour("var(--on-symbol)");
      for (let cell = column; cell < column + length; ++cell)
        context.fillText(strip.symbols[symbol], (cell + 0.5) * width, height / 2 + 1, width - 2);
    }
    if (!strip.heads) return;
    context.fillStyle = context.strokeStyle = colour("var(--text)");
    const left = strip.heads[row] * width;
    if (Math.min(width, height) >= 8) context.strokeRect(left + 1, 1, width - 2, height - 2);
    else context.fillRect(left + width / 2 - 1.25, 0, 2.5, height);
  }

  const keys = symbols.slice(0, 24).map((symbol) =>
    key({ style: `background: ${symbolColour(symbol)}` }, strip.symbols[symbol]));
  if (strip.heads) keys.push(key({ class: "head" }, "head"));
  const caption = `${counted(strip.cells, "cell")}${scale}; ${strip.alignment}`;
  return { title: strip.title, columns: strip.columns, caption, keys, paint };
}

/** A column that stands for several signals shows the largest of their values. */
function valueStrip(title, first, count, rows) {
  const inColumn = Math.ceil(count / 400);
  const columns = Math.ceil(count / inColumn);

  function paint(context, row, width, height, colour) {
    const levels = new Float32Array(columns);
    forEachValue(frames[rows[row]], (slot, text) => {
      if (slot < first || slot >= first + count) return;
      const column = Math.floor((slot - first) / inColumn);
      levels[column] = Math.max(levels[column], parseValue(text).number);
    });
    context.fillStyle = colour("var(--accent)");
    levels.forEach((level, column) => {
      if (level === 0) return;
      context.globalAlpha = level;
      context.fillRect(column * width, 0, width, height);
    });
    context.globalAlpha = 1;
  }

  const scale = inColumn > 1 ? `, the largest of each ${inColumn}` : "";
  const keys = [key({ class: "ramp" }, "0 to 1")];
  const nameAt = (column) => signals.name[first + column * inColumn];
  return { title, columns, caption: `In the table's order${scale}`, keys, paint, nameAt };
}

function valuePicture() {
  const rows = frames.map((_, index) => index);
  const strips = [valueStrip("Neurons", facts.inputs, facts.neurons, rows)];
  if (facts.inputs > 0) strips.unshift(valueStrip("Inputs", 0, facts.inputs, rows));
  return { title: "Values", frames: rows, strips };
}

/** Fills the canvas's width, unless that would make the cells too large. */
function paintStrip(canvas, strip, rows, rowHeight) {
  const room = canvas.parentElement.clientWidth;
  const cellWidth = Math.min(room / strip.columns, rowHeight < 8 ? Infinity : 2 * largestCell);
  const [width, height] = [cellWidth * strip.columns, rowHeight * rows];
  // Rows of whole pixels leave no seams.
  const rowPixels = Math.ceil(rowHeight * devicePixelRatio);
  canvas.width = Math.ceil(width * devicePixelRatio);
  canvas.height = rowPixels * rows;
  canvas.style.cssText = `width: ${width}px; height: ${height}px`;
  const context = canvas.getContext("2d");
  context.font = `${Math.min(13, rowHeight - 2)}px ui-monospace, monospace`;
  context.textAlign = "center";
  context.textBaseline = "middle";
  context.lineWidth = 2;
  const known = {};
  const colour = (css) => (known[css] ??= css.startsWith("var") ? themeColour(css.slice(4, -1)) : css);
  for (let row = 0; row < rows; ++row) {
    context.setTransform(devicePixelRatio, 0, 0, rowPixels / rowHeight, 0, row * rowPixels);
    strip.paint(context, row, cellWidth, rowHeight, colour);
  }
}

const axisWidth = (rows) => 7 * grouped(frames[rows.at(-1)].time).length + 4;

function tickAxis(rows, rowHeight) {
  const gap = Math.ceil(Math.max(rowHeight, 44) / rowHeight);
  const marked = rows.map((_, row) => row).filter((row) => row % gap === 0 && row <= rows.length - gap);
  return html("div", { class: "axis", style: `width: ${axisWidth(rows)}px` }, [...new Set([...marked, rows.length - 1])].map((row) =>
    html("span", { style: `top: ${(row + 0.5) * rowHeight}px` }, grouped(frames[rows[row]].time))));
}

function drawPicture(holder, { frames: rows, strips }) {
  const rowHeight = Math.min(largestCell, pictureHeight / rows.length);
  const canvases = strips.map((strip) => html("canvas", {
    role: "img",
    "aria-label": `${strip.title} against time`,
    onpointerdown: (event) => shownFrame.set(rows[Math.min(rows.length - 1, Math.floor(event.offsetY / rowHeight))]),
    onpointermove: ({ target, offsetX }) =>
      (target.title = strip.nameAt?.(Math.floor((offsetX / target.clientWidth) * strip.columns)) ?? ""),
  }));
  const share = (strip) => `flex-grow: ${Math.sqrt(strip.columns)}`;
  holder.replaceChildren(
    html("div", { class: "strips" }, tickAxis(rows, rowHeight),
      strips.map((strip, i) => html("div", { style: share(strip) }, canvases[i])),
      html("div", { class: "cursor" })),
    ...strips.map((strip) => legend(html("b", {}, strip.title), strip.keys, html("span", {}, strip.caption))));
  strips.forEach((strip, i) => paintStrip(canvases[i], strip, rows.length, rowHeight));
}

function showPictures() {
  const pictures = data.pictures.map((picture) => ({ ...picture, strips: picture.strips.map(tapeStrip) }));
  pictures.push(valuePicture());
  const holder = html("div");
  const sampling = frames.length > facts.length ? "" : ` The slider has ${grouped(frames.length)} of the ticks.`;
  byId("run").append(
    lead(`Run on ${facts.stimulus}, in fixed point, and read from the neurons. Ticks go down the page; `,
      `click to go to one.${sampling}`),
    holder);
  let shown = pictures[0];

  function moveCursor() {
    const rows = shown.frames;
    const row = rows.findLastIndex((frame) => frame <= shownFrame.get());
    const cursor = holder.querySelector(".cursor");
    cursor.hidden = row < 0 || shownFrame.get() > rows.at(-1);
    cursor.style.cssText = `left: ${axisWidth(rows) + 4}px; top: ${(100 * row) / rows.length}%; height: ${100 / rows.length}%`;
  }

  function draw() {
    drawPicture(holder, shown);
    moveCursor();
  }

  holder.before(tabs(pictures.map((picture) => picture.title), (index) => {
    shown = pictures[index];
    draw();
  }));
  shownFrame.follow(moveCursor);
  whenRestyled(holder, draw);
}
