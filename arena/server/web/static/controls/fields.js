// Labels, hints and groups, tied to their inputs so that a screen reader says them.

import { element } from "../dom.js";

let made = 0;
const newId = () => `control-${++made}`;

export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

export function inWords(name) {
  const words = name.replaceAll("_", " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function spelled(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return value.map(spelled).join(", ");
  if (!isObject(value)) return String(value ?? "none");
  return Object.entries(value).map(([name, part]) => `${name} ${spelled(part)}`).join(", ");
}

export const labelOf = (schema, option) => schema["x-labels"]?.get(option) ?? spelled(option);

function hintFor(described, sentences) {
  const words = sentences.filter(Boolean).join(" ");
  if (!words) return null;
  const id = newId();
  described.setAttribute("aria-describedby", id);
  return element("small", { id, class: "hint" }, words);
}

const captionClass = (options) => (options.isNamedAbove ? "visually-hidden" : "caption");

export function field(input, options, ...hints) {
  input.id = newId();
  const label = element("label", { for: input.id, class: captionClass(options) }, options.label ?? "Value");
  const parts = input.type === "checkbox" ? element("span", { class: "tick" }, input, label) : [label, input];
  return element("div", { class: "field" }, parts, hintFor(input, hints));
}

export function group(options, hint, ...children) {
  const legend = options.label && element("legend", { class: captionClass(options) }, options.label);
  const isBoxed = options.label && !options.isNamedAbove;
  const set = element("fieldset", { class: isBoxed ? "group named" : "group" }, legend || null);
  set.append(element("div", { class: "parts" }, hintFor(set, [hint]), ...children));
  return set;
}

export function radios(labels, chosen) {
  const name = newId();
  const inputs = labels.map((_, index) =>
    element("input", { type: "radio", name, required: true, checked: index === chosen }),
  );
  const pills = inputs.map((input, index) => element("label", { class: "pill" }, input, labels[index]));
  return { inputs, element: element("div", { class: "pills" }, pills) };
}
