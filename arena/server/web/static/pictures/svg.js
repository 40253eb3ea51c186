import { inert } from "../dom.js";

/** As `element` in dom.js, for SVG. A string is always text. */
export function svg(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, inert(value));
  for (const child of children.flat(2)) if (child) made.append(inert(child));
  return made;
}

export const sheet = (width, height, ...children) =>
  svg("svg", { width, height, viewBox: `0 0 ${width} ${height}` }, ...children);

/** Roughly, at the size of a picture's text. */
export const LETTER_WIDTH = 7;

export function shortened(text, width) {
  const letters = [...text];
  const most = Math.max(3, Math.floor(width / LETTER_WIDTH));
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

export function extent(numbers) {
  let [low, high] = [Infinity, -Infinity];
  for (const number of numbers) [low, high] = [Math.min(low, number), Math.max(high, number)];
  return low > high ? [0, 1] : [low, high];
}

export const scale = ([low, high], [from, to]) => (number) =>
  high === low ? (from + to) / 2 : from + ((number - low) / (high - low)) * (to - from);
