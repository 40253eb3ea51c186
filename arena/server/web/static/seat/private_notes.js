// Keeps what a person writes under "No other seat sees it" in the browser, if moves are published.

import { isObject } from "../controls/fields.js";

const isBlank = (note) => !note || (isObject(note) && Object.values(note).every(isBlank));

/** The action with its private members left out, or empty if required, and those members as `notes`. */
export function withoutNotes(written, schema) {
  const [action, notes] = [{ ...written }, {}];
  for (const form of schema.anyOf ?? [schema]) {
    for (const [name, member] of Object.entries(form.properties ?? {})) {
      if (!member["x-private"] || !Object.hasOwn(written, name)) continue;
      if (!isBlank(written[name])) notes[name] = written[name];
      if (form.required?.includes(name)) action[name] = "";
      else delete action[name];
    }
  }
  return { action, notes: isBlank(notes) ? undefined : notes };
}
