// Builds elements. Whatever a server sends enters a page through these, as text nodes and never as markup.

export const $ = id => document.getElementById(id);
export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const shorten = (text, length) => text.length > length ? text.slice(0, length - 1) + "…" : text;
export const capitalize = word => word.slice(0, 1).toUpperCase() + word.slice(1).toLowerCase();

/** An attribute whose value is a function is a listener for the event of that name. */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value); else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

const SVG = new DOMParser().parseFromString("<svg></svg>", "text/html").body.firstChild.namespaceURI;
export const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);

/** Leaves equal text alone, so that what the user has selected stays selected. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Replaces only the children that differ, so that the others keep the focus. */
export function setChildren(node, children) {
  while (node.children.length > children.length) node.lastElementChild.remove();
  children.forEach((child, i) => {
    const old = node.children[i];
    if (!old) node.append(child); else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
}

/** Shows a text, or hides the node if the text is empty. */
export function announce(node, text) {
  setText(node, text);
  node.hidden = !text;
}

/** Marks one of the children as current, in place. */
export function markCurrent(parent, isCurrent) {
  for (const child of parent.children) child.setAttribute("aria-current", isCurrent(child));
}
