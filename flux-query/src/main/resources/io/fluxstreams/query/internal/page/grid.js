// Live rows that sort by any column, and open by a click, a touch or Enter. Only the rows in view are elements.
//
// A row is any object with an `id`. A column has:
//   name       its heading
//   cell(row)  the JSON text of its value
//   format     optionally, what makes the text to show from that
//   hint       optionally, the heading's tooltip
//   quiet      optionally, true for grey text

import {html, setText, shorten} from "./dom.js";
import {compareOrders, isNumber, orderOf, textOf} from "./cells.js";
import {RowDialog} from "./row-dialog.js";
import {SortedRows} from "./sorted.js";

const ROW_PIXELS = 30;
const CELL_PADDING_PIXELS = 25;
const MAX_SCROLL_PIXELS = 8e6; // Browsers cut off much taller elements.
const MAX_CELL_CHARS = 2000;
const MAX_COLUMN_CHARS = 48;
const FRESH_MS = 600;

export class Grid {
  #rows = new Map();
  #sorted;
  #natural;
  #columns = [];

  /** For each column: the characters of its longest text so far, and whether it has had only numbers. */
  #shapes = new WeakMap();

  /** The column and the direction, 1 or -1. Null for the natural order. */
  #sort = null;

  /** The position of the row that the keyboard is on. */
  #active = 0;
  #drawPending = false;
  #listeners;
  #dialog = new RowDialog();
  #head = html("div", {class: "row head", role: "row"});
  #body = html("div", {class: "rows", role: "rowgroup"});
  #view = html("div", {class: "view"}, this.#head, this.#body);
  #extent = html("div", {}, this.#view);
  #scroller;

  /** `beforeDraw` is given the rows in view, and may set the columns. `afterDraw` follows every change. */
  constructor(scroller, listeners = {}) {
    this.#scroller = scroller;
    this.#listeners = listeners;
    scroller.append(this.#extent);
    scroller.addEventListener("scroll", () => this.redraw());
    scroller.addEventListener("keydown", event => event.target === scroller && this.#press(event));
    new ResizeObserver(() => this.redraw()).observe(scroller);

    // By the time of the click, another row may have moved under the pointer.
    let pressed;
    this.#body.addEventListener("pointerdown", event => pressed = event.target.closest(".row")?.shown);
    this.#body.addEventListener("click", event => {
      const shown = pressed ?? event.target.closest(".row")?.shown;
      pressed = undefined;
      if (!shown || String(getSelection())) return;
      this.#active = shown.position;
      this.#dialog.open(shown.row, this.#columns);
      this.redraw();
    });
    this.reset([], () => 0);
  }

  get size() { return this.#rows.size; }
  [Symbol.iterator]() { return this.#rows.values(); }

  /** Starts another table. `natural` is a total order of its rows. */
  reset(columns, natural) {
    this.#natural = natural;
    this.#sort = null;
    this.#active = 0;
    this.#scroller.scrollTo(0, 0);
    this.clear();
    this.setColumns(columns);
  }

  clear() {
    this.#rows = new Map();
    this.#reorder();
  }

  setColumns(columns) {
    this.#columns = columns;
    if (this.#sort && !columns.includes(this.#sort.column)) {
      this.#sort = null;
      this.#reorder();
    }
    columns.forEach(column => this.#shapes.has(column) || this.#shapes.set(column, {chars: column.name.length + 2}));
    this.#head.replaceChildren(...columns.map(column => html("div", {role: "columnheader"},
      html("button", {title: column.hint ?? `Sort by ${column.name}`, click: () => this.#sortBy(column)}, column.name))));
    this.redraw();
  }

  /** A row that is `fresh` lights up for a moment. */
  put(row, fresh) {
    this.remove(row.id);
    row.changedAt = fresh ? performance.now() : 0;
    row.sortOrder = this.#sort && orderOf(this.#sort.column.cell(row));
    this.#rows.set(row.id, row);
    this.#sorted.add(row);
    this.redraw();
  }

  remove(id) {
    const row = this.#rows.get(id);
    if (!row) return;
    this.#rows.delete(id);
    this.#sorted.remove(row);
    this.redraw();
  }

  redraw() {
    if (this.#drawPending) return;
    this.#drawPending = true;
    setTimeout(() => requestAnimationFrame(() => this.#draw()), 30);
  }

  /** Numbers begin with the greatest, and texts with the least. The third click ends the sort. */
  #sortBy(column) {
    const first = this.#shapes.get(column).numeric ? -1 : 1;
    const direction = this.#sort?.column !== column ? first : this.#sort.direction === first ? -first : 0;
    this.#sort = direction ? {column, direction} : null;
    this.#active = this.#scroller.scrollTop = 0;
    this.#reorder();
  }

  #reorder() {
    const rows = [...this.#rows.values()], sort = this.#sort, natural = this.#natural;
    if (sort) rows.forEach(row => row.sortOrder = orderOf(sort.column.cell(row)));
    const compare = sort ? (a, b) => sort.direction * compareOrders(a.sortOrder, b.sortOrder) || natural(a, b) : natural;
    this.#sorted = new SortedRows(compare, rows);
    this.redraw();
  }

  /** The scroll bar stands for a share of the rows, not for pixels. */
  #geometry() {
    const {clientHeight, scrollTop} = this.#scroller;
    const fitting = Math.max(1, Math.floor(clientHeight / ROW_PIXELS) - 1);
    const unseen = Math.max(0, this.size - fitting);
    const travel = Math.min(unseen * ROW_PIXELS, MAX_SCROLL_PIXELS);
    const share = travel && (scrollTop > travel - 1 ? 1 : Math.max(0, scrollTop) / travel);
    return {fitting, unseen, travel, first: Math.round(share * unseen)};
  }

  #press(event) {
    const {fitting, unseen, travel, first} = this.#geometry();
    const from = Math.max(first, Math.min(this.#active, first + fitting - 1, this.size - 1));
    const step = {ArrowDown: 1, ArrowUp: -1, PageDown: fitting, PageUp: -fitting, End: this.size, Home: -this.size}[event.key];
    if (this.size === 0 || (step === undefined && event.key !== "Enter" && event.key !== " ")) return;
    event.preventDefault();
    this.#active = Math.max(0, Math.min(this.size - 1, from + (step ?? 0)));
    if (step === undefined) this.#dialog.open(this.#sorted.slice(this.#active, 1)[0], this.#columns);
    const top = Math.max(Math.min(first, this.#active), this.#active - fitting + 1);
    if (top !== first) this.#scroller.scrollTop = travel * top / unseen;
    this.redraw();
  }

  #draw() {
    const {fitting, travel, first} = this.#geometry();
    const shown = this.#sorted.slice(first, fitting), lines = this.#body.children;
    this.#listeners.beforeDraw?.(shown);
    this.#drawPending = false;

    while (lines.length > shown.length) this.#body.lastChild.remove();
    const active = Math.max(0, Math.min(this.#active - first, shown.length - 1));
    shown.forEach((row, i) => {
      const line = lines[i] ?? this.#body.appendChild(html("div", {class: "row", role: "row", id: `row-${i}`}));
      line.shown = {row, position: first + i};
      line.setAttribute("aria-rowindex", first + i + 2);
      line.classList.toggle("active", i === active);
      this.#drawCells(line, row);
      if (line.classList.toggle("fresh", row.changedAt > 0 && performance.now() - row.changedAt < FRESH_MS)) this.redraw();
    });
    this.#drawColumns();
    this.#extent.style.height = `${this.#scroller.clientHeight + travel}px`;
    this.#scroller.setAttribute("aria-rowcount", this.size + 1);
    this.#scroller.setAttribute("aria-activedescendant", shown.length > 0 ? `row-${active}` : "");
    if (this.#dialog.id !== undefined) this.#dialog.update(this.#rows.get(this.#dialog.id), this.#columns);
    this.#listeners.afterDraw?.();
  }

  #drawCells(line, row) {
    while (line.children.length > this.#columns.length) line.lastChild.remove();
    this.#columns.forEach((column, i) => {
      const cell = line.children[i] ?? line.appendChild(html("div", {role: "gridcell"}));
      const json = column.cell(row), shape = this.#shapes.get(column), absent = json === undefined || json === "null";
      const text = shorten((column.format ?? textOf)(json), MAX_CELL_CHARS).replace(/\r?\n/g, "↵");
      setText(cell, text);
      cell.classList.toggle("quiet", absent || column.quiet === true);
      shape.chars = Math.max(shape.chars, Math.min(text.length, MAX_COLUMN_CHARS));
      if (!absent) shape.numeric = shape.numeric !== false && !column.format && isNumber(json);
    });
  }

  /** A column is as wide as its texts, and the rows scroll sideways. The first leaves room for the second. */
  #drawColumns() {
    const widths = this.#columns.map((column, i) => {
      const {chars, numeric} = this.#shapes.get(column), heading = this.#head.children[i];
      const direction = this.#sort?.column === column ? this.#sort.direction : 0;
      heading.setAttribute("aria-sort", ["descending", "none", "ascending"][direction + 1]);
      for (const line of [this.#head, ...this.#body.children]) line.children[i].classList.toggle("number", numeric === true);
      const most = Math.max(120, this.#scroller.clientWidth * (i === 0 && this.#columns.length > 1 ? .5 : .9));
      return `min(${chars}ch + ${CELL_PADDING_PIXELS}px, ${Math.floor(most)}px)`;
    });
    this.#view.style.setProperty("--columns", widths.join(" "));
    this.#extent.style.minWidth = `calc(0px + ${widths.join(" + ") || "0px"})`;
  }
}
