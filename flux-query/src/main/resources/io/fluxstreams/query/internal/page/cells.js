// A cell is the JSON text of a value, or undefined. It is never parsed into a double, so a number keeps every digit.

export const isNumber = json => json !== undefined && /^[-\d]/.test(json);

/** A string without its quotes, and anything else as it is. */
export const textOf = json => json === undefined ? ""
  : json[0] !== '"' ? json
  : json.includes("\\") ? JSON.parse(json) : json.slice(1, -1);

export function timeOf(millis) {
  const date = new Date(isNumber(millis) ? Number(millis) : NaN);
  return isNaN(date) ? textOf(millis) : date.toISOString().replace("T", " ").slice(0, -1);
}

/** An object or an array with a line for each member. */
export function indented(json) {
  let depth = 0;
  const line = () => "\n" + "  ".repeat(Math.min(depth, 20));
  return json.replace(/"(?:[^"\\]|\\.)*"|\{}|\[]|[{}[\],:]|\s+/g, token => {
    if (token === "{" || token === "[") return depth++, token + line();
    if (token === "}" || token === "]") return depth--, line() + token;
    return token === "," ? "," + line() : token === ":" ? ": " : token.trim();
  });
}

const compare = (a, b) => a < b ? -1 : a > b ? 1 : 0;

/** What a cell sorts by: null, a number or a text. The digits come with a number that a double may have rounded. */
export function orderOf(json) {
  if (json === undefined || json === "null") return null;
  return !isNumber(json) ? textOf(json) : json.length > 15 ? {number: Number(json), digits: json} : Number(json);
}

const rank = order => order === null ? 0 : typeof order === "string" ? 2 : 1;

export function compareOrders(a, b) {
  if (rank(a) !== 1 || rank(b) !== 1) return rank(a) - rank(b) || compare(a, b);
  const number = a.number ?? a, [x, y] = [a.digits ?? "", b.digits ?? ""];
  const whole = digits => (digits + ".").indexOf(".");
  return compare(number, b.number ?? b) || (number < 0 ? -1 : 1) * (whole(x) - whole(y) || compare(x, y));
}
