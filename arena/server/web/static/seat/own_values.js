// The fields in which a person gives values of their own. They are read here, and never sent.

import { field } from "../controls/fields.js";
import { element } from "../dom.js";
import { gameOf } from "./guard.js";

const MOST_BYTES = 2 ** 20;
const CANNOT_GUARD = "This page does not know this game's rules, so it cannot stop a move that loses you money. arena join can.";

/** The value with every number that is not whole as a string, as the protocol writes amounts. */
function exact(value) {
  if (typeof value === "number") return Number.isSafeInteger(value) ? value : String(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Date) return value.toISOString(); // a TOML date gives back what was written
  if (Array.isArray(value)) return value.map(exact);
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, exact(part)]));
}

/** TOML is the form that has a key and an equals sign. Anything else is a number or JSON. */
async function parsed(text) {
  if (!/^\s*[^\s{[].*=/m.test(text) || text.startsWith("{")) return /^-?\d+[./]\d+$/.test(text) ? text : JSON.parse(text);
  const { parse } = await import("../vendor/smol-toml/parse.js");
  return parse(text);
}

/** `read` resolves to the `values`, if any were given, and to whether the page will guard them. */
export function ownValuesFields(opened) {
  const game = gameOf(opened);
  const template = game?.template?.(opened.params) ?? "";
  const text = element("textarea", { rows: template ? 6 : 1, spellcheck: "false", autocomplete: "off" });
  text.value = template;
  const file = element("input", { type: "file", accept: ".toml,.json" });
  file.onchange = async () => (text.value = (await file.files[0]?.slice(0, MOST_BYTES + 1).text()) ?? text.value);
  const hasRisks = !game || Boolean(game.risk);
  const unguarded = element("input", { type: "checkbox", required: !game });

  async function read() {
    const [written, isGuarded] = [text.value.trim(), hasRisks && !unguarded.checked];
    if (written === template || !written) {
      if (isGuarded) throw new Error("give your values, so that this page can refuse a move that would lose. Or tick the box to play without");
      return {};
    }
    try {
      if (written.length > MOST_BYTES) throw new Error("they are longer than 1 MiB");
      const values = exact(await parsed(written));
      if (isGuarded) game.check(values, opened.params);
      return { values, isGuarded };
    } catch (error) {
      throw new Error(`your values cannot be used: ${error.message.split("\n")[0]}${error.line ? `, in line ${error.line}` : ""}`);
    }
  }

  const fields = [
    field(text, { label: "Your own values" }, game?.hint ?? "As TOML or JSON, in the form that the rules describe."),
    field(file, { label: "Or read them from a file" }, "TOML or JSON. The file is not uploaded."),
    !game && element("p", { class: "notice warn" }, CANNOT_GUARD),
    hasRisks && field(unguarded, { label: "Play without the guard" }, "The guard refuses a move that could leave you worse off than no deal."),
  ];
  return { element: element("div", { class: "stack" }, fields), read };
}
