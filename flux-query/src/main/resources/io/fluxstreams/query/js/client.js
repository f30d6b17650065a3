// Keeps live copies of Flux Streams tables, in a browser or in Node 18 or later. client.d.ts describes what is exported.

const SILENCE_MS = 35_000; // Two heartbeats have been missed.
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5_000;
const LONGEST_RETRY_AFTER_MS = 60_000;

// ---- JSON without rounding

/** The source text of the parts of a JSON object or array: its items, or each member's name and then its value. */
function split(json) {
  const parts = [];
  let depth = 0, from = 1;
  for (let i = 0; i < json.length; i++) {
    const c = json[i];
    if (c === '"') {
      while (++i < json.length && json[i] !== '"') if (json[i] === "\\") i++;
    } else if (c === "{" || c === "[") {
      depth++;
    } else if (c === "}" || c === "]" ? depth-- === 1 : depth === 1 && (c === "," || c === ":")) {
      const part = json.slice(from, i).trim();
      if (part) parts.push(part);
      from = i + 1;
    }
  }
  return parts;
}

const unquoted = json => json.includes("\\") ? JSON.parse(json) : json.slice(1, -1);

export function members(json) {
  const parts = split(json.trim()), found = Object.create(null);
  for (let i = 0; i < parts.length; i += 2) found[unquoted(parts[i])] = parts[i + 1];
  return found;
}

export const items = json => split(json.trim());

export function parse(text) {
  const json = text.trim();
  if (json[0] === '"' || !/\d{16}/.test(json)) return JSON.parse(json);
  if (json[0] === "[") return split(json).map(parse);
  if (json[0] === "{") return Object.fromEntries(Object.entries(members(json)).map(([name, value]) => [name, parse(value)]));
  return /^-?\d+$/.test(json) && !Number.isSafeInteger(Number(json)) ? BigInt(json) : JSON.parse(json);
}

/** JSON that is the same for equal keys: members are sorted, and a bigint is its digits. */
function canonical(value) {
  if (typeof value === "bigint") return String(value);
  if (typeof value?.toJSON === "function") return canonical(value.toJSON());
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const names = Object.keys(value).filter(name => value[name] !== undefined).sort();
  return `{${names.map(name => `${JSON.stringify(name)}:${canonical(value[name])}`)}}`;
}

// ---- The connection

export class StreamError extends Error {
  name = "StreamError";

  constructor(message, status, options) {
    super(message, options);
    this.status = status;
  }
}

/** A listener's exception is reported as any uncaught one is, and costs the stream no event. */
function notify(listener, ...values) {
  try {
    listener?.(...values);
  } catch (error) {
    queueMicrotask(() => { throw error; });
  }
}

function address(url, parameters = {}) {
  const target = new URL(url, globalThis.location?.href);
  if (!/^https?:$/.test(target.protocol)) throw new TypeError(`A stream's URL must be http or https, not ${target.protocol}`);
  for (const [name, given] of Object.entries(parameters)) {
    if (given === undefined) continue;
    // A bound cannot be repeated, so there a list is one value, such as a tuple of an index.
    const values = Array.isArray(given) && !/(^|\.)(from|to|prefix)$/.test(name) ? given : [given];
    // The server would take no key at all for every key.
    if (values.length === 0 && /(^|\.)key$/.test(name)) throw new TypeError(`The parameter ${name} is an empty list. Name a key.`);
    target.searchParams.delete(name);
    for (const value of values) {
      const plain = value instanceof Date ? value.toISOString() : value;
      target.searchParams.append(name, typeof plain === "string" ? plain : canonical(plain));
    }
  }
  return target;
}

/** Returns a function that takes text, however it is cut, and gives the server-sent events that it completes. */
function eventParser() {
  let unfinished = "", event = {};
  return text => {
    const lines = text.split("\n"), events = [];
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const whole of lines) {
      const line = whole.endsWith("\r") ? whole.slice(0, -1) : whole;
      const colon = line.includes(":") ? line.indexOf(":") : line.length;
      const field = line.slice(0, colon), value = line.slice(colon + (line[colon + 1] === " " ? 2 : 1));
      if (line === "") {
        if (event.data !== undefined) events.push(event);
        event = {};
      } else if (field === "data") {
        event.data = event.data === undefined ? value : `${event.data}\n${value}`;
      } else if (field === "event" || field === "id") {
        event[field] = value;
      }
    }
    return events;
  };
}

async function refusal(response) {
  const detail = (await response.json().catch(() => null))?.detail;
  const otherwise = response.ok ? "The answer is not an event stream." : `The server answered with status ${response.status}.`;
  const error = new StreamError(typeof detail === "string" ? detail : otherwise, response.status);
  error.retryAfterMs = Math.min(LONGEST_RETRY_AFTER_MS, 1000 * Number(response.headers.get("Retry-After")) || 0);
  return error;
}

const FORGET_RECEIPTS = Symbol("forgetReceipts");

/** An event stream that is reopened from its last token whenever it fails. Only one attempt is current at a time. */
class Connection {
  token = "";
  #url;
  #options;
  #failures = 0;

  /** Ends the current attempt or pause. Null while the connection is closed. */
  #cancel = null;

  constructor(url, options) {
    this.#url = address(url, options.parameters);
    this.#options = options;
    this.open();
  }

  open() {
    if (!this.#cancel) this.#attempt();
  }

  close() {
    if (!this.#cancel) return;
    this.#cancel();
    this.#cancel = null;
    notify(this.#options.onStatus, "closed");
  }

  /** Once receipts have taken effect, waiting for them again would only keep a reconnect behind a backlog. */
  [FORGET_RECEIPTS]() {
    for (const name of [...this.#url.searchParams.keys()]) if (/(^|\.)after$/.test(name)) this.#url.searchParams.delete(name);
  }

  #attempt() {
    const aborter = new AbortController();
    const silenceMs = this.#options.silenceMs ?? SILENCE_MS;
    let timer;
    this.#cancel = () => {
      aborter.abort();
      clearTimeout(timer);
    };
    const retry = error => {
      if (aborter.signal.aborted) return;
      this.#cancel();
      const longest = Math.min(LONGEST_RETRY_MS, (this.#options.retryMs ?? FIRST_RETRY_MS) * 2 ** this.#failures++);
      timer = setTimeout(() => this.#attempt(), (error.retryAfterMs ?? 0) + longest * (1 + Math.random()) / 2);
      notify(this.#options.onStatus, "retrying", error);
    };
    const heard = () => {
      clearTimeout(timer);
      timer = setTimeout(() => retry(new StreamError(`The server has been silent for ${silenceMs} ms.`)), silenceMs);
    };
    heard();
    this.#read(aborter.signal, heard).catch(cause => retry(cause instanceof StreamError
      ? cause
      : new StreamError(`The connection failed: ${cause?.message ?? cause}`, undefined, {cause})));
  }

  /** Returns only once it has been aborted. */
  async #read(signal, heard) {
    const {headers: given, credentials, fetch: send = fetch, onStatus, onEvent} = this.#options;
    const headers = new Headers(await (typeof given === "function" ? given() : given));
    headers.set("Accept", "text/event-stream");
    if (this.token) headers.set("Last-Event-ID", this.token);
    // Without no-store, a browser's cache may make a second request for the URL wait for the first.
    const response = await send(this.#url, {headers, credentials, signal, cache: "no-store"});
    if (!response.ok || !response.headers.get("Content-Type")?.startsWith("text/event-stream")) throw await refusal(response);
    if (signal.aborted) return;
    notify(onStatus, "loading");
    const reader = response.body.getReader(), decoder = new TextDecoder(), eventsOf = eventParser();
    const failuresBefore = this.#failures;
    for (let chunk = await reader.read(); !chunk.done && !signal.aborted; chunk = await reader.read()) {
      heard();
      for (const {event, data, id} of eventsOf(decoder.decode(chunk.value, {stream: true}))) {
        if (event === "failure") {
          // It may well fail in the same way again, so the pauses go on growing.
          this.#failures = failuresBefore;
          const {detail, status} = JSON.parse(data);
          throw new StreamError(detail, status);
        }
        if (event === "ready") this.#failures = 0;
        this.token = id ?? this.token;
        notify(onEvent, event, data);
        if (signal.aborted) return;
      }
    }
    throw new StreamError("The server ended the stream.");
  }
}

export const follow = (url, options = {}) => new Connection(url, options);

// ---- The copies

const windowText = window => window ? `@${window.start}-${window.end}` : "";

/**
 * Rows by the text of their keys as the server wrote it, so that no two rows merge. Where that differs from the text that
 * a lookup would make, as 1.0 does from 1, a second map leads from the one to the other.
 */
class Rows {
  byText = new Map();
  incomplete = false;
  #spellings = new Map();

  find(key, window) {
    const text = canonical(key) + windowText(window);
    const [spelling = text] = this.#spellings.get(text) ?? [];
    return this.byText.get(text) ?? this.byText.get(spelling);
  }

  /** Stores a row, or deletes its key. */
  apply(keyJson, row, deleted) {
    const text = keyJson + windowText(row.window), lookup = canonical(row.key) + windowText(row.window);
    if (deleted) this.byText.delete(text); else this.byText.set(text, row);
    if (text === lookup) return;
    const spellings = this.#spellings.get(lookup) ?? new Set();
    if (deleted) spellings.delete(text); else spellings.add(text);
    if (spellings.size > 0) this.#spellings.set(lookup, spellings); else this.#spellings.delete(lookup);
  }
}

/** Keeps the methods by which a connection feeds a table out of its users' way. */
const EVENT = Symbol("event"), STATUS = Symbol("status");

class LiveTable {
  status = "connecting";
  error;
  #rows = new Rows();

  /** A snapshot on its way. It replaces the rows only when it is whole. */
  #snapshot = null;
  #waiting = [];
  #connection;
  #options;

  constructor(name, connection, options) {
    this.name = name;
    this.#connection = connection;
    this.#options = options;
  }

  get size() { return this.#rows.byText.size; }
  get incomplete() { return this.#rows.incomplete; }
  get(key, window) { return this.row(key, window)?.value; }
  row(key, window) { return this.#rows.find(key, window); }
  [Symbol.iterator]() { return this.#rows.byText.values(); }
  open() { this.#connection.open(); }
  close() { this.#connection.close(); }

  ready() {
    return new Promise((resolve, reject) => {
      this.#waiting.push({resolve, reject});
      this.#settle();
    });
  }

  [STATUS](status, error) {
    if (status === this.status && !error) return;
    this.status = status;
    this.error = error;
    this.#settle();
    notify(this.#options.onStatus, status, error, this);
  }

  [EVENT](type, fields, json) {
    const rows = this.#snapshot ?? this.#rows;
    if (type === "reset") {
      this.#snapshot = new Rows();
      this[STATUS]("loading");
    } else if (type === "ready") {
      const replaced = rows !== this.#rows;
      this.#rows = rows;
      this.#snapshot = null;
      this[STATUS]("live");
      if (replaced) notify(this.#options.onChange, {type: "snapshot"}, this);
    } else if (type === "unreadable" && fields.key === undefined) {
      rows.incomplete = true;
    } else if (type === "upsert" || type === "delete" || type === "unreadable") {
      const row = {json};
      for (const name of ["key", "window", "value", "timestamp"]) if (name in fields) row[name] = parse(fields[name]);
      if (type === "unreadable") row.unreadable = true;
      rows.apply(fields.key, row, type === "delete");
      if (rows === this.#rows) notify(this.#options.onChange, {type, row}, this);
    }
  }

  #settle() {
    if (this.status === "live") this.#waiting.splice(0).forEach(({resolve}) => resolve(this));
    if (this.status === "closed") this.#waiting.splice(0).forEach(({reject}) => reject(new StreamError("The table was closed.")));
  }
}

/** The tables of one connection. A stream of one table does not name it, so its name is undefined. */
function copies(url, names, options) {
  const tables = new Map(), neverReady = new Set(names);
  const setStatus = (status, error) => tables.forEach(table => table[STATUS](status, error));
  const connection = follow(url, {
    ...options,
    onStatus: setStatus,
    onEvent(type, json) {
      const fields = members(json);
      const name = names[0] === undefined ? undefined : parse(fields.table ?? "null");
      if (type === "ready" && neverReady.delete(name) && neverReady.size === 0) connection[FORGET_RECEIPTS]();
      tables.get(name)?.[EVENT](type, fields, json);
    },
  });
  const shared = {
    close: () => connection.close(),
    open() {
      connection.open();
      tables.forEach(table => table.status === "closed" && table[STATUS]("connecting"));
    },
  };
  names.forEach(name => tables.set(name, new LiveTable(name, shared, options)));
  return [...tables.values()];
}

export const liveTable = (url, options = {}) => copies(url, [undefined], options)[0];

export function liveTables(url, names, options = {}) {
  if (names.length === 0 || new Set(names).size < names.length) throw new TypeError("Name at least one table, and each once.");
  return copies(url, names, {...options, parameters: {...options.parameters, table: names}});
}
