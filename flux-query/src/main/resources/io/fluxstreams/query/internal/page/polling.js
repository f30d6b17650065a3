// Asks the server again and again, and says in the page's banner when what is shown cannot be trusted.

import {$, announce} from "./dom.js";

const SLOW_MS = 5_000;
const TIMEOUT_MS = 20_000;
const RETRY_MS = 2_000;

export const STALE = "What is shown may be stale.";

/** The server has answered, and this is what is wrong. */
export class Trouble extends Error {}

const troubles = new Map(), listeners = [];

export const isStale = () => [...troubles.values()].some(Boolean);
export const onStaleChange = listener => listeners.push(listener);

function report(source, trouble) {
  const was = isStale();
  troubles.set(source, trouble);
  announce($("banner"), [...troubles.values()].find(Boolean) ?? "");
  document.body.classList.toggle("stale", isStale());
  if (was !== isStale()) listeners.forEach(listener => listener());
}

/** A fetch whose failure is a `Trouble`. Gives the response and its text. */
export async function request(url, options) {
  try {
    const response = await fetch(url, {cache: "no-store", ...options});
    return {response, text: await response.text()};
  } catch {
    throw new Trouble(`Disconnected from the server. ${STALE} Trying again…`);
  }
}

/**
 * Calls `ask` with an abort signal, one call at a time, while the tab is in view. Returns a function that asks again at
 * once.
 */
export function poll(everyMs, ask) {
  let timer, asking = false, again = false;
  async function next() {
    clearTimeout(timer);
    again = asking;
    if (asking || document.hidden) return;
    asking = true;
    let trouble = "";
    const slow = setTimeout(() => report(ask, `The server is not answering. ${STALE}`), SLOW_MS);
    try {
      await ask(AbortSignal.timeout(TIMEOUT_MS));
    } catch (error) {
      trouble = error instanceof Trouble ? error.message : `The server's answer could not be read. ${STALE}`;
      if (!(error instanceof Trouble || error instanceof SyntaxError)) throw error;
    } finally {
      clearTimeout(slow);
      report(ask, trouble);
      asking = false;
      timer = setTimeout(next, again ? 0 : trouble ? RETRY_MS : everyMs);
    }
  }
  document.addEventListener("visibilitychange", next);
  next();
  return next;
}
