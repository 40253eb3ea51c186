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
    else made.setAttribute(name, value === true ? "" : value);
  }
  made.append(...children.flat().filter(isGiven));
  return made;
}

/** Replaces an element's children, which are given as for `element`. */
export const fill = (holder, ...children) => holder.replaceChildren(...children.flat(2).filter(isGiven));

const isGiven = (value) => value !== false && value !== null && value !== undefined;
