import {html, setChildren, setText, shorten} from "./dom.js";
import {indented, textOf} from "./cells.js";

const MAX_CHARS = 200_000;

function whole(column, json) {
  if (column.format) return column.format(json);
  if (json?.length > MAX_CHARS) return shorten(json, MAX_CHARS);
  return /^[[{]/.test(json) ? indented(json) : textOf(json);
}

/** One row with its values in full. It goes on following the row. */
export class RowDialog {
  /** The id of the row, while the dialog is open. */
  id;
  #title = html("h2", {id: "row-title"});
  #values = html("dl");
  #dialog = html("dialog", {
    "aria-labelledby": "row-title",
    close: () => this.#dialog.open || (this.id = undefined),
    click: event => event.target === this.#dialog && this.#dialog.close(),
  }, html("div", {class: "bar"}, this.#title, html("button", {click: () => this.#dialog.close()}, "Close")), this.#values);

  constructor() {
    document.body.append(this.#dialog);
  }

  open(row, columns) {
    this.id = row.id;
    this.update(row, columns);
    this.#dialog.showModal();
  }

  /** Without a row, the last values stay. */
  update(row, columns) {
    setText(this.#title, row ? "Row" : "Row (no longer there)");
    if (!row) return;
    setChildren(this.#values, columns.flatMap(column =>
      [html("dt", {}, column.name), html("dd", {}, whole(column, column.cell(row)))]));
  }
}
