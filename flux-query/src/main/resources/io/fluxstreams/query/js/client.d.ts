/** JSON, in which an integer that a number cannot hold exactly is a bigint. */
export type Json = null | boolean | number | bigint | string | Json[] | {[name: string]: Json};

/** A window's bounds, in epoch milliseconds. */
export interface TimeWindow {
  start: number;
  end: number;
}

export interface Row<K = Json, V = Json> {
  key: K;
  /** Only the rows of a windowed table have one. */
  window?: TimeWindow;
  /** Absent in a deletion, and if the row is unreadable. */
  value?: V;
  /** The row's event time, in epoch milliseconds. Absent when the value is. */
  timestamp?: number;
  /** Set if the row exists but the server cannot read its value. */
  unreadable?: true;
  /** The event as the server wrote it, with every digit of a decimal. See `members`. */
  json: string;
}

/** One row has changed, or a snapshot has replaced them all. */
export type Change<K = Json, V = Json> = {type: "upsert" | "delete" | "unreadable"; row: Row<K, V>} | {type: "snapshot"};

/** A copy is up to date only while it is `live`. Otherwise it has the rows that it last knew. */
export type Status = "connecting" | "loading" | "live" | "retrying" | "closed";

/** Why a connection ended. Another attempt always follows. */
export class StreamError extends Error {
  /** The HTTP status, if the server or a proxy gave one. */
  readonly status: number | undefined;
}

export interface ConnectionOptions {
  /**
   * Parameters of the URL, such as `key`, `prefix` or `after`. A list repeats one, so a key that is a list goes in another.
   * For `from`, `to` and `prefix`, a list is one value. A `Date` is sent as ISO 8601 text.
   */
  parameters?: Record<string, string | number | bigint | boolean | object | undefined>;
  /** Headers for credentials. A function is called before every attempt, and so can renew a token. */
  headers?: Record<string, string> | (() => Record<string, string> | Promise<Record<string, string>>);
  /** As for `fetch`: `include` sends cookies to another origin. */
  credentials?: "omit" | "same-origin" | "include";
  /** Replaces the global `fetch`. */
  fetch?: typeof fetch;
  /** How long the server may be silent before the connection is replaced. The default is 35,000. */
  silenceMs?: number;
  /** The longest pause before the first retry. It doubles with each failure, up to 5,000. The default is 250. */
  retryMs?: number;
}

export interface TableOptions<K = Json, V = Json> extends ConnectionOptions {
  /** Called after the copy has changed. */
  onChange?: (change: Change<K, V>, table: LiveTable<K, V>) => void;
  /** Called when the status changes, and with the error after every failed attempt. */
  onStatus?: (status: Status, error: StreamError | undefined, table: LiveTable<K, V>) => void;
}

/** A copy of a table. It never shows half a snapshot. Iterating over it gives its rows, in no particular order. */
export interface LiveTable<K = Json, V = Json> extends Iterable<Row<K, V>> {
  /** Set if the table is one of `liveTables`. */
  readonly name: string | undefined;
  readonly status: Status;
  /** What ended the last attempt, while the status is `retrying`. */
  readonly error: StreamError | undefined;
  readonly size: number;
  /** Whether rows may be missing, because the server could not read or name them. */
  readonly incomplete: boolean;
  /** The value of a key. Objects are compared by their members, in any order. */
  get(key: K, window?: TimeWindow): V | undefined;
  row(key: K, window?: TimeWindow): Row<K, V> | undefined;
  /** Resolves when the copy is live, however many attempts that takes. Rejects only if it is closed. */
  ready(): Promise<this>;
  /** Ends the connection, for all the tables on it. The rows stay. */
  close(): void;
  /** Resumes after `close`. */
  open(): void;
}

/** Keeps a copy of the table at a URL such as `/tables/orders/changes`, until it is closed. */
export function liveTable<K = Json, V = Json>(url: string | URL, options?: TableOptions<K, V>): LiveTable<K, V>;

/** Keeps copies of several tables on one connection to `/changes`. They are returned in the order of their names. */
export function liveTables<T extends LiveTable<any, any>[] = LiveTable[]>(
  url: string | URL,
  names: readonly string[],
  options?: TableOptions,
): T;

export interface FollowOptions extends ConnectionOptions {
  /** Called with the name and the data of each event but `failure`, which ends an attempt with its error. */
  onEvent?: (type: string, json: string) => void;
  /** Called when an attempt has been accepted or has failed, and on closing. */
  onStatus?: (status: "loading" | "retrying" | "closed", error?: StreamError) => void;
}

export interface Connection {
  /** The last resume token. */
  readonly token: string;
  close(): void;
  /** Resumes after `close`. */
  open(): void;
}

/** Follows a stream and resumes it as `liveTable` does, but keeps no rows. */
export function follow(url: string | URL, options?: FollowOptions): Connection;

/** Like `JSON.parse`, but an integer beyond `Number.MAX_SAFE_INTEGER` becomes a bigint. */
export function parse(json: string): Json;

/** Splits a JSON object into the source text of its members' values. */
export function members(json: string): Record<string, string>;

/** Splits a JSON array into the source text of its items. */
export function items(json: string): string[];
