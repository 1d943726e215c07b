// Line charts. An axis is logarithmic if its values span a wide range and may be so.

const chartHeight = 250;
const chartMargin = { left: 54, right: 14, top: 22, bottom: 36 };

function linearScale(high, isWhole) {
  const decade = 10 ** Math.floor(Math.log10(high / 4));
  const nice = [1, 2, 5, 10].map((factor) => factor * decade).find((step) => high / step <= 5);
  const step = isWhole ? Math.max(1, nice) : nice;
  const steps = Math.ceil(high / step);
  const marks = Array.from({ length: steps + 1 }, (_, i) => i * step);
  return { marks, share: (value) => value / (steps * step), text: isWhole ? grouped : rough };
}

/** Values below 1 are drawn at 1. */
function logScale(high) {
  const top = Math.log10(high) * 1.03;
  const step = Math.ceil(top / 6);
  const marks = Array.from({ length: Math.floor(top / step) + 1 }, (_, i) => 10 ** (i * step));
  const text = (value) => value.toLocaleString("en-US", { notation: "compact" });
  return { marks, share: (value) => Math.log10(Math.max(value, 1)) / top, text, isLog: true };
}

function scaleFor(numbers, mayBeLog) {
  const high = numbers.reduce((a, b) => Math.max(a, b), 0) || 1;
  return mayBeLog && high > 100 ? logScale(high) : linearScale(high, numbers.every(Number.isInteger));
}

function drawChart(chart, series, width, mayBeLog) {
  const { left, right, top, bottom } = chartMargin;
  const points = series.flatMap((line) => line.points);
  const [xs, ys] = [0, 1].map((axis) => scaleFor(points.map((point) => point[axis]), mayBeLog));
  const x = (value) => left + xs.share(value) * (width - left - right);
  const y = (value) => top + (1 - ys.share(value)) * (chartHeight - top - bottom);
  const label = (text, scale) => (scale.isLog ? `${text}, log scale` : text);

  const drawLine = ({ kind, name, points: line }) => svg("g", { class: `series ${kind}` },
    svg("polyline", { points: line.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }),
    line.length <= 40 && line.length !== 2 && line.map(([a, b]) =>
      svg("circle", { cx: x(a), cy: y(b), r: 2.5 },
        svg("title", {}, `${name}: ${Number.isInteger(b) ? grouped(b) : rough(b)} at ${grouped(a)}`))));

  return svg("svg", { class: "chart", width, height: chartHeight, role: "img", "aria-label": chart.title },
    ys.marks.flatMap((mark) => [
      svg("line", { x1: left, x2: width - right, y1: y(mark), y2: y(mark) }),
      svg("text", { x: left - 7, y: y(mark) + 4, "text-anchor": "end" }, ys.text(mark))]),
    xs.marks.map((mark) =>
      svg("text", { x: x(mark), y: chartHeight - bottom + 16, "text-anchor": "middle" }, xs.text(mark))),
    svg("text", { x: (left + width) / 2, y: chartHeight - 3, "text-anchor": "middle" }, label(chart.x, xs)),
    svg("text", { x: 0, y: 11 }, label(chart.y, ys)),
    series.map(drawLine));
}

function showChart(section, chart, mayBeLog) {
  const series = chart.series.filter((line) => line.points.length > 0);
  const holder = html("div", { class: "plot" });
  const draw = () => holder.replaceChildren(drawChart(chart, series, holder.clientWidth, mayBeLog));
  fill(section, {}, [
    html("h3", {}, chart.title),
    holder,
    legend(series.map(({ kind, name }) => key({ class: `line ${kind}` }, name))),
    chart.note && note(chart.note)]);
  draw();
  whenRestyled(holder, draw);
}
