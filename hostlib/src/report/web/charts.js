// Line charts. Each kind of line has its own dashes and markers, and every value can be read: at a
// cursor, which the pointer and the arrow keys move, and in a table.

const chartMargin = { left: 58, right: 22, top: 22, bottom: 36 };
const mostMarkers = 60;
const markerShapes = {
  proved: "M -5 -5 H 5 V 5 H -5 Z",
  searched: "M 0 -4.5 L 4 3 H -4 Z",
  measured: "M -2.5 0 A 2.5 2.5 0 1 0 2.5 0 A 2.5 2.5 0 1 0 -2.5 0",
};

const marker = (kind, x, y) =>
  kind in markerShapes && svg("path", { d: markerShapes[kind], transform: `translate(${x} ${y})` });

/** A line of two equal values stands for that value everywhere. */
const isLevel = ({ points }) => points.length === 2 && points[0][1] === points[1][1];

const valueAt = (line, x) => (isLevel(line) ? line.points[0] : line.points.find(([at]) => at === x))?.[1];

function seriesKey({ kind, name, isDots }) {
  const sample = svg("svg", { class: `series ${kind}`, width: 30, height: 12, "aria-hidden": true },
    !isDots && svg("polyline", { points: "0,6 30,6" }), marker(kind, 15, 6));
  return html("span", {}, sample, name);
}

/** Returns the drawing, and where it puts a value of the horizontal axis. */
function drawChart(chart, series, width, { mayBeLog, inDecades, height, span }) {
  const { left, right, top, bottom } = chartMargin;
  const points = series.flatMap((line) => line.points);
  const [across, marksAcross] = [span ?? points.map(([at]) => at), width < 420 ? 3 : 5];
  const xs = inDecades ? decadeScale(across, marksAcross) : scaleFor(across, mayBeLog, marksAcross);
  const ys = scaleFor(points.map(([, value]) => value), mayBeLog, height < 200 ? 3 : 5);
  const x = (value) => left + xs.share(value) * (width - left - right);
  const y = (value) => top + (1 - ys.share(value)) * (height - top - bottom);
  const label = (text, scale) => (scale.isLog ? `${text}, log scale` : text);

  const drawLine = (line) => svg("g", { class: `series ${line.kind}` },
    !line.isDots && svg("polyline", { points: line.points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }),
    (line.isDots || (line.points.length <= mostMarkers && !isLevel(line)))
      && line.points.map(([a, b]) => marker(line.kind, x(a), y(b))));

  const drawing = svg("svg", { class: "chart", width, height, "aria-hidden": true },
    ys.marks.flatMap((mark) => [
      svg("line", { x1: left, x2: width - right, y1: y(mark), y2: y(mark) }),
      svg("text", { x: left - 7, y: y(mark) + 4, "text-anchor": "end" }, ys.text(mark))]),
    xs.marks.map((mark) => svg("text", { x: x(mark), y: height - bottom + 16, "text-anchor": "middle" }, xs.text(mark))),
    svg("text", { x: (left + width) / 2, y: height - 3, "text-anchor": "middle" }, label(chart.x, xs)),
    svg("text", { x: 0, y: 11 }, label(chart.y, ys)),
    series.map(drawLine),
    svg("line", { class: "hair", y1: top, y2: height - bottom }));
  return { drawing, x };
}

/** It is filled when it is first opened. */
function chartTable(chart, series, places) {
  const body = html("div", { class: "scroller short", tabindex: 0 });
  function fillTable() {
    const columns = series.map((line) => (isLevel(line) ? { get: () => line.points[0][1] } : new Map(line.points)));
    body.replaceChildren(numberTable([chart.x, ...series.map((line) => line.name)],
      places.map((at) => [at, ...columns.map((column) => column.get(at))].map(readable))));
  }
  return html("details", { ontoggle: () => body.hasChildNodes() || fillTable() }, html("summary", {}, "Table"), body);
}

/**
 * Puts the chart in `parent`, and returns a function that replaces its data. Charts that share a
 * `cursor` and the `span` of their horizontal axes line up. `choose` is told of a click's place.
 */
function showChart(parent, first, options = {}) {
  const { cursor = observable(null), choose = () => {}, height = 250, heading } = options;
  const holder = html("div", { class: "plot", tabindex: 0, role: "group", style: `height: ${height}px` });
  const readout = html("p", { class: "note readout", "aria-live": "polite" });
  const footer = html("div");
  fill(parent, {}, [heading ?? html("h3", {}, first.title), holder, readout, footer]);
  let chart, series, places, drawn;

  const nearest = (distance) => places.reduce((best, at) => (distance(at) < distance(best) ? at : best), places[0]);
  const shownPlace = () => (cursor.get() === null ? places.at(-1) : nearest((at) => Math.abs(at - cursor.get())));
  const placeOf = ({ clientX }) => nearest((at) => Math.abs(drawn.x(at) + holder.getBoundingClientRect().left - clientX));

  function showCursor() {
    const at = shownPlace();
    if (at === undefined) return void (readout.textContent = "There are no samples.");
    fill(drawn.drawing.querySelector(".hair"), { x1: drawn.x(at), x2: drawn.x(at) }, []);
    const known = series.filter((line) => !line.isMirror && valueAt(line, at) !== undefined);
    readout.textContent = `${chart.x} ${readable(at)}: `
      + known.map((line) => `${line.name} = ${readable(valueAt(line, at))}`).join(", ");
  }

  function draw() {
    drawn = drawChart(chart, series, holder.clientWidth, { ...options, height });
    holder.replaceChildren(drawn.drawing);
    showCursor();
  }

  function show(next) {
    chart = next;
    series = chart.series.filter((line) => line.points.length > 0);
    const varying = series.filter((line) => !isLevel(line));
    places = [...new Set((varying.length > 0 ? varying : series).flatMap((line) => line.points.map(([at]) => at)))]
      .sort((a, b) => a - b);
    holder.setAttribute("aria-label", `${chart.title}. The arrow keys move along it.`);
    footer.replaceChildren();
    fill(footer, {}, [series.length > 1 && legend(series.filter((line) => !line.isMirror).map(seriesKey)),
      chart.note && note(chart.note), chartTable(chart, series.filter((line) => !line.isMirror), places)]);
    draw();
  }

  function moveByKey(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1, PageUp: -50, PageDown: 50, Home: -Infinity, End: Infinity }[event.key];
    if (!step || places.length === 0) return;
    event.preventDefault();
    cursor.set(places[Math.min(Math.max(places.indexOf(shownPlace()) + step, 0), places.length - 1)]);
  }

  function pick(event) {
    if (places.length === 0) return;
    choose(placeOf(event));
    cursor.set(placeOf(event));
  }

  show(first);
  cursor.follow(showCursor);
  whenRestyled(holder, draw);
  fill(holder, {
    onpointermove: (event) => event.pointerType === "mouse" && places.length > 0 && cursor.set(placeOf(event)),
    onclick: pick,
    onkeydown: moveByKey,
  }, []);
  return show;
}
