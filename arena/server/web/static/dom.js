// Control characters, and those that reorder the text around them. site.py has the same list.
const ACTIVE = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Text with its control characters written out, so that it cannot disguise itself. Anything else is left alone. */
export const inert = (text) => (typeof text === "string" ? text.replace(ACTIVE, escaped) : text);

/**
 * An element with attributes and children. A string is always text, never markup.
 * An attribute or child that is false, null or undefined is left out; `onclick` and its like
 * take functions.
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (!isGiven(value)) continue;
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else made.setAttribute(name, value === true ? "" : name === "value" ? value : inert(value));
  }
  made.append(...children.flat().filter(isGiven).map(inert));
  return made;
}

/** Replaces an element's children, which are given as for `element`. */
export const fill = (holder, ...children) => holder.replaceChildren(...children.flat(2).filter(isGiven).map(inert));

const isGiven = (value) => value !== false && value !== null && value !== undefined;
