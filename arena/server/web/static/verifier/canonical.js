// Canonical JSON: RFC 8785, with safe integers as the only numbers and no lone surrogate.

const MAX_DEPTH = 254;

export class NotCanonical extends Error {}

export const isObject = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The canonical text of a value. Throws NotCanonical if it has none. */
export const canonical = (value) => encode(value, 1);

function encode(value, depth) {
  if (value === null || typeof value === "boolean") return String(value);
  if (typeof value === "string") {
    if (!value.isWellFormed()) throw new NotCanonical("a string has a lone surrogate");
    return JSON.stringify(value);
  }
  if (typeof value === "number") {
    if (!Number.isSafeInteger(value)) throw new NotCanonical("a number is not a safe integer");
    return String(value);
  }
  if (depth > MAX_DEPTH) throw new NotCanonical(`it is nested more than ${MAX_DEPTH} deep`);
  const inner = (item) => encode(item, depth + 1);
  if (Array.isArray(value)) return `[${Array.from(value, inner).join(",")}]`;
  if (!isObject(value) || ![Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    throw new NotCanonical("a value is not JSON");
  }
  // Joined by hand: an object would put keys such as "9" and "10" back in numeric order.
  const member = (key) => `${inner(key)}:${inner(value[key])}`;
  return `{${Object.keys(value).sort().map(member).join(",")}}`;
}

/** Why JSON text, which parses as `value`, is not canonical, or null if it is. */
export function canonicalFault(text, value = JSON.parse(text)) {
  try {
    return canonical(value) === text ? null : "it has been reformatted, or repeats a key";
  } catch (error) {
    if (!(error instanceof NotCanonical)) throw error;
    return error.message;
  }
}
