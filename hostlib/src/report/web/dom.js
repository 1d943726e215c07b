// Elements and numbers. All text goes in as text nodes, so no name is ever read as markup.

const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else element.setAttribute(key, value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const lead = (...text) => html("p", { class: "lead" }, ...text);
const note = (...text) => html("p", { class: "note" }, ...text);
const badge = (text, tone) => html("span", { class: `badge ${tone}` }, text);
const key = (style, text) => html("span", {}, html("i", style), text);
const legend = (...keys) => html("div", { class: "legend" }, ...keys);

/** The first column names the rows, and the others are numbers. */
function numberTable(titles, rows) {
  const row = (tag, cells) =>
    html("tr", {}, cells.map((text, i) => html(tag, { class: i > 0 ? "number" : tag === "td" ? "code" : "" }, text)));
  return html("table", {}, row("th", titles), rows.map((cells) => row("td", cells)));
}

/** Buttons of which one is pressed, at first the first. */
function tabs(titles, choose) {
  const buttons = titles.map((title, index) =>
    html("button", { type: "button", onclick: () => press(index) }, title));
  function press(index) {
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === index));
    choose(index);
  }
  press(0);
  return html("div", { class: "tabs" }, titles.length > 1 ? buttons : []);
}

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const resolvedColours = new Map();
darkScheme.addEventListener("change", () => resolvedColours.clear());

/** For a canvas, which does not know `var(--name)`. */
function resolvedColour(colour) {
  if (!colour.startsWith("var(")) return colour;
  if (!resolvedColours.has(colour))
    resolvedColours.set(colour, getComputedStyle(document.body).getPropertyValue(colour.slice(4, -1)));
  return resolvedColours.get(colour);
}

/** Calls `draw` when the element's width or the colour scheme changes. */
function whenRestyled(element, draw) {
  let width = element.clientWidth;
  addEventListener("resize", () => {
    if (width === element.clientWidth) return;
    width = element.clientWidth;
    draw();
  });
  darkScheme.addEventListener("change", draw);
}

const grouped = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

const sevenDigits = (number) => Number(number.toPrecision(7));

/** To seven digits, and nothing for no number. */
function readable(number) {
  if (number === undefined) return "";
  if (Number.isInteger(number)) return grouped(number);
  return Math.abs(number) < 1e-3 ? sevenDigits(number).toExponential() : String(sevenDigits(number));
}

/** To three digits. */
function rough(number) {
  const near = Number(number.toPrecision(3));
  return near !== 0 && Math.abs(near) < 1e-3 ? near.toExponential() : String(near);
}

/** The same, but never below the number, so that a bound stays one. */
function roughBound(number) {
  if (number === 0) return "0";
  const unit = 10 ** (Math.floor(Math.log10(number)) - 2);
  return rough((Math.floor(number / unit) + 1) * unit);
}

/** The library writes an option as `name` or `name=value`. The page's readers know it as a flag. */
const asFlags = (text) => text.replaceAll(/`([a-z_]+)(?:=([^`]*))?`/g,
  (_, name, value) => `--${name.replaceAll("_", "-")}${value ? ` ${value}` : ""}`);
