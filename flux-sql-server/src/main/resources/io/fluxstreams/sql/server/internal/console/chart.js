// A query's rows as a chart: lines along a time or the order of arrival, and bars for any other column.

import {$, html, setText, shorten, svg} from "/io/fluxstreams/query/internal/page/dom.js";
import {isNumber, textOf, timeOf} from "/io/fluxstreams/query/internal/page/cells.js";

const MAX_BARS = 20, MAX_LINES = 6, MAX_POINTS = 300;
const LEAST_PAUSE_MS = 200;
const ARRIVAL = {name: "Order of arrival"}, NONE = {name: "(one line)"};

const isNumeric = column => !column.millis && /^(INTEGER|BIGINT|DOUBLE|DECIMAL)/.test(column.type);
const isTime = column => column.millis || column.type === "TIMESTAMP" || column.type === "DATE";
const millisOf = json => isNumber(json) ? Number(json) : Date.parse(textOf(json).replace(/^(.{10})[T ](.*)$/, "$1T$2Z"));

let rows = [];
const choices = {value: [], by: [], split: []};
const chosen = id => choices[id][$(id).selectedIndex];

function offer(id, columns, preferred) {
  choices[id] = columns;
  $(id).replaceChildren(...columns.map(({name}) => html("option", {}, name)));
  $(id).selectedIndex = Math.max(0, columns.indexOf(preferred));
}

/** `live` is an iterable of the rows, which go on changing. */
export function startChart(kind, columns, live) {
  rows = live;
  const numbers = columns.filter(isNumeric), plain = columns.filter(column => !isTime(column));
  const key = plain.find(column => column.key), label = key ?? plain.find(column => !isNumeric(column));
  offer("value", numbers, numbers.findLast(column => !column.key));
  offer("by", kind === "stream" ? [ARRIVAL, ...columns] : columns, columns.find(isTime) ?? (kind === "stream" ? ARRIVAL : label));
  offer("split", [NONE, ...plain], kind === "stream" ? NONE : label);
}

// ---- Figures

/** Adds a value to the total of a key. The total of one row keeps that row's digits. */
function add(totals, key, json) {
  const total = totals.get(key);
  totals.set(key, total ? {sum: total.sum + Number(json)} : {sum: Number(json), digits: json});
}

function amount({sum, digits}) {
  if (digits !== undefined) return digits.replace(/^-?\d+/, whole => whole.replace(/\B(?=(\d{3})+$)/g, ","));
  return Number.isSafeInteger(sum) ? sum.toLocaleString("en") : "≈" + sum.toLocaleString("en", {maximumSignificantDigits: 12});
}

const title = (value, by, summed) => `${summed ? "Sum of " : ""}${value.name} by ${by === ARRIVAL ? "order of arrival" : by.name}.`;

/** Round numbers that enclose a range. */
function ticks(low, high) {
  const rough = (high - low || 1) / 4, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough), first = Math.floor(low / step);
  return Array.from({length: Math.max(1, Math.ceil(high / step) - first) + 1}, (_, i) => (first + i) * step);
}

// ---- Drawing

/** The bars' elements stay, so that their widths can glide. */
function drawBars(value, by, numeric) {
  const totals = new Map();
  for (const row of numeric) add(totals, by.cell(row), value.cell(row));
  const bars = [...totals].sort(([, a], [, b]) => Math.abs(b.sum) - Math.abs(a.sum)).slice(0, MAX_BARS).sort(([, a], [, b]) => b.sum - a.sum);
  const low = Math.min(0, bars.at(-1)[1].sum), range = Math.max(0, bars[0][1].sum) - low || 1;
  if (!$("plot").querySelector(".bars")) $("plot").replaceChildren(html("div", {class: "bars"}));
  const list = $("plot").firstChild;
  while (list.children.length > 3 * bars.length) list.lastChild.remove();
  bars.forEach(([label, total], i) => {
    if (!list.children[3 * i]) list.append(html("span", {class: "label"}), html("div", {}, html("i")), html("span", {class: "amount"}));
    const bar = list.children[3 * i + 1].firstChild;
    setText(list.children[3 * i], shorten(textOf(label), 100));
    setText(list.children[3 * i + 2], amount(total));
    bar.classList.toggle("negative", total.sum < 0);
    bar.style.marginLeft = `${100 * (Math.min(0, total.sum) - low) / range}%`;
    bar.style.width = `${100 * Math.abs(total.sum) / range}%`;
  });
  const part = totals.size > MAX_BARS ? ` The largest ${MAX_BARS} of ${totals.size.toLocaleString("en")}.` : "";
  return [title(value, by, totals.size < numeric.length) + part];
}

/** The largest series, in the order of their names so that they keep their colors, with their points from left to right. */
function seriesOf(value, by, split, numeric) {
  const placed = numeric.map(row => [by === ARRIVAL ? row.id : millisOf(by.cell(row)), row]).filter(([x]) => !isNaN(new Date(x)));
  const xs = Float64Array.from(new Set(placed.map(([x]) => x))).sort(), left = xs.at(-MAX_POINTS) ?? xs[0], all = new Map();
  for (const [x, row] of placed) {
    if (x < left) continue;
    const name = split === NONE ? "" : split.cell(row);
    const series = all.get(name) ?? all.set(name, {name, size: 0, totals: new Map()}).get(name);
    series.size += Math.abs(Number(value.cell(row)));
    add(series.totals, x, value.cell(row));
  }
  const shown = [...all.values()].sort((a, b) => b.size - a.size).slice(0, MAX_LINES).sort((a, b) => a.name < b.name ? -1 : 1);
  shown.forEach(series => series.points = [...series.totals].sort(([a], [b]) => a - b));
  const part = (all.size > MAX_LINES ? ` The largest ${MAX_LINES} of ${all.size.toLocaleString("en")} lines.` : "")
    + (xs.length > MAX_POINTS ? ` The last ${MAX_POINTS} points.` : "");
  return {shown, xs: [...xs.slice(-MAX_POINTS)], part};
}

function drawLines(value, by, split, numeric) {
  const {shown, xs, part} = seriesOf(value, by, split, numeric);
  if (shown.length === 0) return drawNothing(`No row has a time in ${by.name}.`);
  const totals = shown.flatMap(series => [...series.totals.values()]), sums = totals.map(total => total.sum);
  const marks = ticks(Math.min(0, ...sums), Math.max(0, ...sums)), span = xs.at(-1) - xs[0];
  const {clientWidth: width, clientHeight: height} = $("plot"), left = 48, right = width - 8, top = 8, bottom = height - 24;
  const across = x => span ? left + (right - left) * (x - xs[0]) / span : (left + right) / 2;
  const up = y => bottom - (bottom - top) * (y - marks[0]) / (marks.at(-1) - marks[0]);
  const [from, to] = by.type === "DATE" || span > 10 * 864e5 ? [0, 10] : span >= 864e5 ? [5, 16] : span < 2000 ? [11, 23] : [11, 19];
  const place = x => by === ARRIVAL ? x.toLocaleString("en") : timeOf(String(x)).slice(from, to);
  const labeled = xs.reduce((kept, x) => kept.length > 0 && across(x) - across(kept.at(-1)) < 110 ? kept : [...kept, x], []);
  const summed = totals.some(total => total.digits === undefined);

  $("plot").replaceChildren(svg("svg", {width, height, role: "img", "aria-label": title(value, by, summed)},
    ...marks.flatMap(y => [
      svg("line", {x1: left, x2: right, y1: up(y), y2: up(y)}),
      svg("text", {x: left - 8, y: up(y) + 4, "text-anchor": "end"}, y.toLocaleString("en", {notation: "compact", maximumSignificantDigits: 3}))]),
    ...labeled.map(x => svg("text", {x: across(x), y: height - 6, "text-anchor": across(x) > width - 36 ? "end" : "middle"}, place(x))),
    ...shown.map(({points}, i) => svg("g", {class: `c${i}`},
      svg("path", {d: "M" + points.map(([x, {sum}]) => `${across(x).toFixed(1)} ${up(sum).toFixed(1)}`).join("L")}),
      ...points.map(([x, total]) => svg("circle", {cx: across(x), cy: up(total.sum), r: xs.length > 60 ? 1.5 : 3},
        svg("title", {}, `${place(x)}: ${amount(total)}`)))))));
  const legend = split === NONE ? [] : shown.map(({name}, i) => html("span", {class: `c${i}`}, "●\u00a0", html("b", {}, shorten(textOf(name), 30))));
  return [...legend, title(value, by, summed) + (by === ARRIVAL ? "" : " Times are in UTC.") + part];
}

function drawNothing(why) {
  $("plot").replaceChildren();
  return [why];
}

/** Gives the caption. */
function draw() {
  const [value, by, split] = ["value", "by", "split"].map(chosen);
  $("axes").hidden = !value;
  if (!value) return drawNothing("A chart needs a column of numbers.");
  const lines = by === ARRIVAL || isTime(by), numeric = [...rows].filter(row => isNumber(value.cell(row)));
  $("split-label").hidden = !lines;
  if (numeric.length === 0) return drawNothing(`No row has a number in ${value.name}.`);
  return lines ? drawLines(value, by, split, numeric) : drawBars(value, by, numeric);
}

let pending = false, notBefore = 0;

/** Each drawing reads every row, so it takes at most a fifth of the time. */
export function redrawChart() {
  if (pending || $("chart").hidden) return;
  pending = true;
  setTimeout(() => {
    pending = false;
    if ($("plot").clientWidth === 0) return;
    const began = performance.now();
    $("caption").replaceChildren(...draw());
    notBefore = began + Math.max(LEAST_PAUSE_MS, 5 * (performance.now() - began));
  }, notBefore - performance.now());
}

$("axes").addEventListener("change", redrawChart);
new ResizeObserver(redrawChart).observe($("plot"));
