// How the built-in games that make agreements name their roles and put a deal in words.

import { isObject } from "./canonical.js";
import { Terms } from "./formulas.js";

const AMOUNT = /^(-?[0-9]{1,200})(?:\.([0-9]{1,30})|\/([1-9][0-9]{0,199}))?$/;
const SPACE_AT_ENDS = /^[\p{White_Space}\x1c-\x1f]+|[\p{White_Space}\x1c-\x1f]+$/gu;
const MAX_TERMS = 1000;
const MAX_LABEL_UNITS = 400;

/** An amount with this many decimal places, or null if they cannot hold it exactly. */
function decimal(amount, places) {
  const parts = ["number", "string"].includes(typeof amount) && AMOUNT.exec(amount);
  if (!parts || places > 30) return null;
  const [, whole, fraction = "", divisor = "1"] = parts;
  const numerator = BigInt(whole + fraction) * 10n ** BigInt(places);
  const denominator = BigInt(divisor) * 10n ** BigInt(fraction.length);
  if (numerator % denominator) return null;
  const digits = String(numerator / denominator)
    .replace("-", "")
    .padStart(places + 1, "0");
  const point = digits.length - places;
  return `${numerator < 0n ? "-" : ""}${digits.slice(0, point)}${places ? "." : ""}${digits.slice(point)}`;
}

const isLabel = (text) => typeof text === "string" && text.length <= MAX_LABEL_UNITS;
const placesOf = (number) => (typeof number === "string" && number.split(".")[1]?.length) || 0;

/** The names in a parameter that lists things, or counts them. */
function listed(things, prefix) {
  if (Array.isArray(things)) return things;
  const length = Number.isInteger(things) && things <= MAX_TERMS ? things : 0;
  return Array.from({ length }, (_, index) => `${prefix}_${index + 1}`);
}

function issueOf(spec) {
  const {
    name,
    unit = "",
    options,
    min,
    step,
  } = isObject(spec) ? spec : { name: spec, options: [] };
  const places = Math.max(placesOf(min), placesOf(step));
  const words = (value) => {
    const written = options || /^[0-9]+-/.test(min) ? value : decimal(value, places);
    return isLabel(written) && isLabel(unit)
      ? `${written} ${unit}`.replace(SPACE_AT_ENDS, "")
      : null;
  };
  return { name, words };
}

const itemOf = (name) => ({
  name,
  words: (seat) => (Number.isInteger(seat) ? `seat ${seat}` : null),
});

const GAMES = new Map([
  [
    "alternating_offers",
    ({ roles, issues, derived }) => ({
      roles,
      issues: listed(issues, "issue").map(issueOf),
      derivedFrom: (deal) => (derived ? new Terms(derived, deal).derivedWords() : []),
    }),
  ],
  [
    "supply_chain",
    () => ({
      roles: ["buyer", "seller"],
      issues: [
        { name: "quantity", words: (units) => decimal(units, 3) },
        { name: "payment", words: (total) => decimal(total, 2) },
      ],
    }),
  ],
  ["fair_division", ({ items }) => ({ roles: null, issues: listed(items, "item").map(itemOf) })],
]);

/** A match's `roles` and `issues`, or undefined if its game is not one of these. */
export function wordingOf({ mechanism, params }) {
  if (mechanism.version !== 1 || mechanism.source) return undefined;
  return GAMES.get(mechanism.name)?.(params);
}

/** A deal's terms, or null if only the game's own rules could say what it means. */
export function termsOf(deal, { issues, derivedFrom }) {
  if (!isObject(deal) || !issues.length || Object.keys(deal).length !== issues.length) return null;
  const terms = issues.map(({ name, words }) => {
    const written = isLabel(name) && Object.hasOwn(deal, name) ? words(deal[name]) : null;
    return written === null ? null : `${name}: ${written}`;
  });
  if (terms.includes(null)) return null;
  try {
    return [...terms, ...(derivedFrom?.(deal) ?? [])];
  } catch {
    return null;
  }
}
