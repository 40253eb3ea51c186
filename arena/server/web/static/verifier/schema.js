// The part of JSON Schema that the protocol's schemas use.

import { isObject } from "./canonical.js";

const TYPES = {
  array: Array.isArray,
  boolean: (value) => typeof value === "boolean",
  integer: Number.isInteger,
  null: (value) => value === null,
  object: isObject,
  string: (value) => typeof value === "string",
};
const patterns = new Map();

function matches(pattern, text) {
  if (!patterns.has(pattern)) patterns.set(pattern, new RegExp(pattern));
  return patterns.get(pattern).test(text);
}

/** Where and how `value`, called `at`, fails to fit `schema`, or null if it fits. */
export function misfit(value, schema, at) {
  if (schema.anyOf?.every((option) => misfit(value, option, at))) return `${at} has a wrong type`;
  if (schema.type && !TYPES[schema.type](value)) return `${at} is not of type ${schema.type}`;
  if (schema.enum?.includes(value) === false || ("const" in schema && value !== schema.const)) {
    return `${at} is none of the values allowed`;
  }
  if (schema.type === "integer" && (value < schema.minimum || value > schema.maximum)) {
    return `${at} is out of range`;
  }
  if (schema.type === "string") return stringMisfit(value, schema, at);
  if (schema.type === "array") return arrayMisfit(value, schema, at);
  return schema.type === "object" ? objectMisfit(value, schema, at) : null;
}

function stringMisfit(text, { pattern, minLength, maxLength }, at) {
  if (pattern && !matches(pattern, text)) return `${at} has a wrong form`;
  if (maxLength === undefined) return null;
  // Lengths count code points, and each takes at most two units.
  const { length } = [...text.slice(0, 2 * maxLength + 1)];
  return length < minLength || length > maxLength ? `${at} has a wrong length` : null;
}

function arrayMisfit(items, schema, at) {
  if (items.length > schema.maxItems) return `${at} has too many items`;
  for (const [index, item] of items.entries()) {
    const found = misfit(item, schema.items, `${at}[${index}]`);
    if (found) return found;
  }
  return null;
}

function objectMisfit(object, schema, at) {
  const { required = [], properties = {}, additionalProperties, propertyNames = {} } = schema;
  const missing = required.find((key) => !Object.hasOwn(object, key));
  if (missing) return `${at}.${missing} is missing`;
  if (additionalProperties === true) return null;
  for (const [key, value] of Object.entries(object)) {
    const rule = Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
    const where = `${at}.${key.slice(0, 64)}`;
    if (!rule || misfit(key, propertyNames, where)) return `${where} is not allowed`;
    const found = misfit(value, rule, where);
    if (found) return found;
  }
  return null;
}
