// Form controls made from a JSON Schema, so that nobody types JSON. Their styles are controls.css.
//
//   const made = control(schema, { label: "Your move", value: draft });
//   form.append(made.element);
//   if (form.reportValidity()) send(made.read());
//
// `read` works on a half-filled form too, and what it gives can be passed back as `value`.
// Options: `label`; `value` to start from; `optional`, which lets `read` give undefined;
// `noneLabel`, the words for sending null where the schema allows that; and `waitsForKind`, so that
// none of several forms is chosen at first. A schema's `x-labels` maps its options to their words.

import { element } from "./dom.js";
import { field, group, inWords, isObject, radios, spelled } from "./controls/fields.js";
import { list, ranking, record } from "./controls/lists.js";
import { amount, oneOf, text, yesOrNo } from "./controls/scalars.js";

const MOST_RADIOS = 6;
const KIND_NAMES = {
  integer: "A number",
  number: "A number",
  string: "Text",
  boolean: "Yes or no",
  array: "A list",
  object: "Named parts",
};
const ANYTHING = {
  anyOf: [["number", "string"], "string", "boolean", "array", "object"].map((type) => ({ type })),
};

const kindsOf = (schema) => [schema.type ?? []].flat();

export function control(schema, options = {}) {
  if ("const" in schema) return constant(schema.const, options);
  const solid = withoutNull(schema);
  if (solid) return options.optional ? control(solid, options) : orNone(solid, options);
  if (schema.enum) return oneOf(schema, options);
  const [kind] = schema.anyOf ? [] : kindsOf(schema);
  if (kind === "integer" || kind === "number") return amount(schema, options);
  if (kind === "string") return text(schema, options);
  if (kind === "boolean") return yesOrNo(schema, options);
  if (kind === "null") return constant(null, options);
  if (options.optional) return ifWanted(schema, options);
  const part = (inner, given) => control(inner, { noneLabel: options.noneLabel, ...given });
  if (kind === "array") {
    return (schema.uniqueItems && schema.items?.enum ? ranking : list)(schema, options, part);
  }
  if (kind === "object") {
    const isClosed = schema.properties || schema.additionalProperties === false;
    return (isClosed ? members : record)(schema, options, part);
  }
  return choice({ ...ANYTHING, ...schema }, options);
}

function constant(value, { optional }) {
  return { element: document.createDocumentFragment(), read: () => (optional ? undefined : value) };
}

/** The schema less its null, or undefined if it allows none, or nothing else. */
function withoutNull(schema) {
  const isNull = { enum: (v) => v === null, anyOf: (v) => v.type === "null", type: (v) => v === "null" };
  let solid;
  for (const [key, test] of Object.entries(isNull)) {
    const all = key === "type" ? kindsOf(schema) : (schema[key] ?? []);
    const rest = all.filter((each) => !test(each));
    if (rest.length && rest.length < all.length) solid = { ...(solid ?? schema), [key]: rest };
  }
  if (solid?.anyOf?.length !== 1) return solid;
  const { anyOf, ...shared } = solid;
  return { ...anyOf[0], ...shared };
}

function orNone(schema, options) {
  const inner = control(schema, { ...options, value: options.value ?? undefined });
  const holder = element("fieldset", { disabled: options.value === null }, inner.element);
  const none = element("input", { type: "checkbox", checked: options.value === null });
  none.addEventListener("change", () => (holder.disabled = none.checked));
  const words = options.noneLabel ?? `No ${(options.label ?? "value").toLowerCase()}`;
  return {
    element: element("div", { class: "or-none" }, holder, element("label", { class: "tick" }, none, words)),
    read: () => (none.checked ? null : inner.read()),
  };
}

/** A tick that reveals a control which is too large to be left blank. */
function ifWanted(schema, options) {
  const wanted = element("input", { type: "checkbox", checked: options.value !== undefined });
  const holder = element("div", { class: "nested" });
  let inner;
  const show = () => {
    if (wanted.checked) {
      const value = options.value ?? schema.default;
      inner ??= control({ ...schema, description: "" }, { ...options, optional: false, isNamedAbove: true, value });
    }
    holder.replaceChildren(...(wanted.checked ? [inner.element] : []));
  };
  wanted.addEventListener("change", show);
  show();
  const usual = "default" in schema && spelled(schema.default);
  const label = `${"default" in schema ? "Set" : "Add"} ${(options.label ?? "a value").toLowerCase()}`;
  const tick = field(wanted, { label }, schema.description, usual && `By default ${usual}.`);
  return {
    element: element("div", { class: "if-wanted" }, tick, holder),
    read: () => (wanted.checked ? inner?.read() : undefined),
  };
}

function members(schema, options, part) {
  const given = isObject(options.value) ? options.value : {};
  const parts = Object.entries(schema.properties ?? {}).map(([name, member]) => [
    name,
    part(member, {
      label: member.title ?? inWords(name),
      optional: !schema.required?.includes(name),
      value: Object.hasOwn(given, name) ? given[name] : undefined,
    }),
  ]);
  const body = element("div", { class: "members" }, parts.map(([, made]) => made.element));
  const read = () => parts.map(([name, made]) => [name, made.read()]);
  return {
    element: group(options, schema.description, body),
    read: () => Object.fromEntries(read().filter(([, value]) => value !== undefined)),
  };
}

function choice(schema, options) {
  const branches = schema.anyOf;
  if (branches.length === 1) {
    return control(branches[0], { ...options, label: fixedPart(branches[0]) || options.label });
  }
  const holder = element("div");
  let typed = options.value;
  let inner;
  const show = (index) => {
    // What was typed under one choice, such as a message, carries over to the next.
    const before = inner?.read();
    if (isObject(before)) typed = { ...(isObject(typed) && typed), ...before };
    const branch = branches[index];
    const label = branch.properties ? undefined : (options.label ?? "Value");
    inner = control(branch, { ...options, label, isNamedAbove: true, value: typed });
    holder.replaceChildren(inner.element);
  };
  const fitting = branches.findIndex((branch) => fits(branch, options.value));
  const first = options.waitsForKind ? fitting : Math.max(0, fitting);
  if (first >= 0) show(first);
  const picker = pickerOf(namesOf(branches), first, show, options.label);
  return { element: group(options, schema.description, picker, holder), read: () => inner?.read() };
}

function pickerOf(names, chosen, onPick, label) {
  const about = { "aria-label": label ? `${label}: kind` : "Kind" };
  if (names.length <= MOST_RADIOS) {
    const buttons = radios(names, chosen);
    buttons.inputs.forEach((input, index) => input.addEventListener("change", () => onPick(index)));
    return element("div", { role: "radiogroup", ...about }, buttons.element);
  }
  const select = element("select", { ...about, required: true }, names.map((name) => element("option", {}, name)));
  select.selectedIndex = chosen;
  select.addEventListener("change", () => onPick(select.selectedIndex));
  return select;
}

/** The members that a branch allows only one value of. */
function constantsOf(branch) {
  return Object.entries(branch.properties ?? {})
    .filter(([, member]) => "const" in member)
    .map(([name, member]) => [name, member.const]);
}

function fixedPart(branch) {
  const words = ([name, value], index) => (index ? `${name} ${spelled(value)}` : inWords(spelled(value)));
  return constantsOf(branch).map(words).join(": ");
}

function nameOf(branch) {
  const needed = branch.required?.length && inWords(branch.required.join(" and "));
  const plain = "const" in branch ? spelled(branch.const) : KIND_NAMES[kindsOf(branch)[0]];
  return branch.title || fixedPart(branch) || needed || plain || "Other";
}

/** Where two would have one name, each says what it alone asks for or fixes. */
function namesOf(branches) {
  const names = branches.map(nameOf);
  return branches.map((branch, index) => {
    const alike = branches.filter((_, other) => names[other] === names[index]);
    const marks = Object.entries(branch.properties ?? {}).flatMap(([name, member]) => {
      if (member.enum?.length === 1) return `${name} ${spelled(member.enum[0])}`;
      return alike.every((other) => other.properties?.[name]) ? [] : name;
    });
    return alike.length > 1 && marks.length ? `${names[index]} (${marks.join(", ")})` : names[index];
  });
}

function fits(branch, value) {
  if ("const" in branch) return branch.const === value;
  const [kind] = kindsOf(branch);
  if (Array.isArray(value)) return kind === "array";
  if (typeof value === "number") return kind === "integer" || kind === "number";
  if (!isObject(value)) return kind === typeof value;
  const isAllowed = (name) => typeof value[name] === "object" || (branch.properties[name].enum?.includes(value[name]) ?? true);
  const isKnown = (name) => !branch.properties || (Object.hasOwn(branch.properties, name) && isAllowed(name));
  const isAsFixed = ([name, fixed]) => value[name] === fixed;
  return kind === "object" && Object.keys(value).every(isKnown) && constantsOf(branch).every(isAsFixed);
}
