// Controls for one value. An optional one that is left blank reads as undefined.

import { element } from "../dom.js";
import { field, group, labelOf, radios, spelled } from "./fields.js";

const MOST_RADIOS = 5;
const LONGEST_LINE = 200;
const AMOUNT = String.raw`\s*-?\d+(\.\d+|/[1-9]\d*)?\s*`;
const PLAIN_DECIMAL = /^-?\d+(\.\d+)?$/;

const isWritable = (value) => typeof value === "string" || typeof value === "number";

export function amount(schema, options) {
  const kinds = [schema.type].flat();
  const isWhole = !kinds.includes("number");
  const safe = isWhole ? Number.MAX_SAFE_INTEGER : undefined;
  const range = schema["x-range"] ?? { min: schema.minimum, max: schema.maximum, step: isWhole ? 1 : "any" };
  const takesFractions = kinds.includes("string") && !schema["x-range"];
  const input = element("input", {
    ...(takesFractions
      ? { type: "text", pattern: AMOUNT, title: "A number such as 12, 12.50 or 25/2" }
      : { type: "number", min: range.min ?? (safe && -safe), max: range.max ?? safe, step: range.step }),
    class: "amount",
    autocomplete: "off",
    required: !options.optional,
    placeholder: schema.default,
  });
  if (isWritable(options.value)) input.value = options.value;
  const read = () => {
    const typed = input.value.trim();
    if (!typed) return undefined;
    if (!kinds.includes("string")) return Number(typed);
    // As a string, an amount keeps every digit, and no float gets into a signed move.
    const written = takesFractions || PLAIN_DECIMAL.test(typed) ? typed : String(Number(typed));
    return /^-?\d{1,15}$/.test(written) ? Number(written) : written;
  };
  const isDescribed = schema["x-range"] && schema.description;
  return { element: field(input, options, schema.description, !isDescribed && extent(range)), read };
}

function extent({ min, max }) {
  const shown = (bound) => Number(bound).toLocaleString("en", { maximumFractionDigits: 20 });
  if (min === undefined) return max === undefined ? "" : `At most ${shown(max)}.`;
  return max === undefined ? `At least ${shown(min)}.` : `From ${shown(min)} to ${shown(max)}.`;
}

export function text(schema, options) {
  const input = element(schema.maxLength > LONGEST_LINE ? "textarea" : "input", {
    maxlength: schema.maxLength,
    minlength: schema.minLength,
    required: !options.optional && schema.minLength > 0,
    placeholder: schema.default,
    autocomplete: "off",
  });
  if (isWritable(options.value)) input.value = options.value;
  return {
    element: field(input, options, schema.description),
    read: () => (options.optional && !input.value ? undefined : input.value),
  };
}

export function oneOf(schema, options, labels = schema.enum.map((option) => labelOf(schema, option))) {
  const written = schema.enum.map((value) => JSON.stringify(value));
  const isForced = schema.enum.length === 1 && !options.optional;
  const chosen = isForced ? 0 : written.indexOf(JSON.stringify(options.value));
  if (!options.optional && labels.length <= MOST_RADIOS) {
    const buttons = radios(labels, chosen);
    const set = group(options, schema.description, buttons.element);
    set.classList.remove("named");
    return { element: set, read: () => schema.enum[buttons.inputs.findIndex((input) => input.checked)] };
  }
  const unset = "default" in schema ? `${spelled(schema.default)} (default)` : "Not set";
  const select = element(
    "select",
    { required: !options.optional },
    element("option", { value: "" }, options.optional ? unset : "Choose…"),
    labels.map((label, index) => element("option", { value: index }, label)),
  );
  select.selectedIndex = chosen + 1;
  return {
    element: field(select, options, schema.description),
    read: () => schema.enum[select.selectedIndex - 1],
  };
}

export function yesOrNo(schema, options) {
  if (!(options.optional && "default" in schema)) {
    return oneOf({ ...schema, enum: [true, false] }, options, ["Yes", "No"]);
  }
  const input = element("input", { type: "checkbox", checked: (options.value ?? schema.default) === true });
  return {
    element: field(input, options, schema.description),
    read: () => (input.checked === schema.default ? undefined : input.checked),
  };
}
