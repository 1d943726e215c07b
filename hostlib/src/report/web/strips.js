// The strips of a space-time picture. Each has a `title`, `columns`, a `caption`, `keys`, and
// `paint(context, row, width, height)`, which draws a row of cells of that size at the origin.

const smallestLetteredCell = 12;
/** In a wider column a value is drawn as a length, and in a narrower one as a shade. */
const narrowestBar = 16;
const mostValueColumns = 400;

const symbolColour = (symbol) =>
  symbol <= 8 ? `var(--symbol-${symbol})` : `hsl(${(symbol * 137.5) % 360} 55% 58%)`;

/** A frame round a large cell, and otherwise a trail if the rows are consecutive, or else a dot. */
function paintHead(context, { heads, inPlace }, row, width, height) {
  context.fillStyle = context.strokeStyle = resolvedColour("var(--text)");
  const middle = (at) => (heads[Math.max(at, 0)] + 0.5) * width;
  if (Math.min(width, height) >= 8) {
    context.strokeRect(heads[row] * width + 1, 1, width - 2, height - 2);
  } else if (inPlace) {
    context.lineWidth = 1.2;
    context.stroke(new Path2D(`M ${middle(row - 1)} ${-height / 2} L ${middle(row)} ${height / 2}`));
  } else {
    context.fillRect(middle(row) - 1.25, 0, 2.5, height);
  }
}

function tapeStrip(strip) {
  function paint(context, row, width, height) {
    const runs = strip.rows[row];
    for (let i = 0, column = 0; i < runs.length; column += runs[i], i += 3) {
      const [length, symbol, shade] = runs.slice(i, i + 3);
      if (symbol === 0) continue;
      context.globalAlpha = shade / strip.shades;
      context.fillStyle = resolvedColour(symbolColour(symbol));
      context.fillRect(column * width, 0, length * width, height);
      context.globalAlpha = 1;
      if (Math.min(width, height) < smallestLetteredCell) continue;
      context.fillStyle = resolvedColour("var(--on-symbol)");
      for (let cell = column; cell < column + length; ++cell)
        context.fillText(strip.symbols[symbol], (cell + 0.5) * width, height / 2 + 1, width - 2);
    }
    if (strip.heads) paintHead(context, strip, row, width, height);
  }

  const used = new Set(strip.rows.flatMap((runs) => runs.filter((_, i) => i % 3 === 1)));
  const keys = [...used].filter((symbol) => symbol > 0).sort((a, b) => a - b).slice(0, 24)
    .map((symbol) => key({ style: `background: ${symbolColour(symbol)}` }, strip.symbols[symbol]));
  if (strip.heads) keys.push(key({ class: "head" }, "head"));
  const scale = strip.cellsInColumn > 1 ? `, ${grouped(strip.cellsInColumn)} to a column` : "";
  const alignment = !strip.heads ? "; top on the left" : strip.inPlace ? "" : "; each row starts at its first non-blank cell";
  const caption = counted(strip.cells, "cell") + scale + alignment;
  return { title: strip.title, columns: strip.columns, caption, keys, paint };
}

/**
 * By frame and column, from 0 to 1 over the column's own range or, with `sharesScale`, over that of
 * them all. The initial state, which is often far off, does not count towards that. A column that is
 * constant keeps its value.
 */
function columnLevels(slots, inColumn, sharesScale) {
  const places = new Map(slots.map((slot, i) => [slot, i]));
  const rows = frames.map((frame) => {
    const levels = new Float64Array(slots.length);
    forEachValue(frame, (slot, text) => places.has(slot) && (levels[places.get(slot)] = numberOf(text)));
    const sums = new Float64Array(Math.ceil(slots.length / inColumn));
    levels.forEach((level, i) => (sums[Math.floor(i / inColumn)] += (sharesScale ? inUserUnits(slots[i], level) : level) / inColumn));
    return sums;
  });
  const ranges = [...rows[0].keys()].map((column) => {
    const levels = rows.slice(1).map((row) => row[column]);
    return [Math.min(...levels), Math.max(...levels)];
  });
  const shared = [Math.min(...ranges.flat()), Math.max(...ranges.flat())];
  ranges.forEach((own, column) => {
    const [low, high] = sharesScale ? shared : own;
    if (low < high) rows.forEach((row) => (row[column] = Math.min(1, Math.max(0, row[column] - low) / (high - low))));
  });
  return rows;
}

/** Its rows are the frames. */
function valueStrip(title, slots, colour, sharesScale = false) {
  const inColumn = Math.max(1, Math.ceil(slots.length / mostValueColumns));
  let levels = null;

  function paint(context, row, width, height) {
    levels ??= columnLevels(slots, inColumn, sharesScale);
    context.fillStyle = resolvedColour(colour);
    levels[row].forEach((level, column) => {
      context.globalAlpha = width < narrowestBar ? level : 1;
      context.fillRect(column * width, 0, width < narrowestBar ? width : level * (width - 4), height);
    });
    context.globalAlpha = 1;
  }

  return {
    title,
    columns: Math.ceil(slots.length / inColumn),
    caption: `${inColumn > 1 ? `the mean of each ${inColumn}` : "a column each"}, `
      + (sharesScale ? "all on one scale" : "from its own least to its most in this run"),
    keys: [key({ style: `background: ${colour}` }, "value")],
    nameAt: (column) => signals.name[slots[column * inColumn]],
    paint,
  };
}
