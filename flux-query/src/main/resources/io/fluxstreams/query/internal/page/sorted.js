const BLOCK_ROWS = 1024;

/** The first index below `length` that is not `before`, or else `length`. */
function search(length, before) {
  let low = 0;
  for (let high = length; low < high;) {
    const middle = (low + high) >>> 1;
    if (before(middle)) low = middle + 1; else high = middle;
  }
  return low;
}

/** Rows in a total order, in blocks, so that a change moves few of them however many there are. */
export class SortedRows {
  #blocks = [];
  #compare;

  constructor(compare, rows = []) {
    this.#compare = compare;
    rows.sort(compare);
    for (let i = 0; i < rows.length; i += BLOCK_ROWS) this.#blocks.push(rows.slice(i, i + BLOCK_ROWS));
  }

  add(row) {
    if (this.#blocks.length === 0) return void this.#blocks.push([row]);
    const {b, block, i} = this.#find(row);
    block.splice(i, 0, row);
    if (block.length > BLOCK_ROWS) this.#blocks.splice(b + 1, 0, block.splice(BLOCK_ROWS / 2));
  }

  /** The row must be present. */
  remove(row) {
    const {b, block, i} = this.#find(row);
    block.splice(i, 1);
    if (block.length === 0) this.#blocks.splice(b, 1);
  }

  slice(skip, count) {
    const rows = [];
    for (const block of this.#blocks) {
      if (skip < block.length) rows.push(...block.slice(skip, skip + count - rows.length));
      if (rows.length === count) break;
      skip = Math.max(0, skip - block.length);
    }
    return rows;
  }

  #find(row) {
    const b = search(this.#blocks.length - 1, n => this.#compare(this.#blocks[n].at(-1), row) < 0);
    const block = this.#blocks[b];
    return {b, block, i: search(block.length, n => this.#compare(block[n], row) < 0)};
  }
}
