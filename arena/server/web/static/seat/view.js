// A seat's view, sorted into what is private, what was said, where things stand, and the rest.

import { inWords, isObject } from "../controls/fields.js";
import { element } from "../dom.js";
import { isEmpty, plain, scroller } from "./values.js";

const LONGEST_FACT = 40;
const BRIEFS = ["brief", "briefing"];
const TALKS = { messages: "Talk", events: "Talk and events" };
const PAST = ["history", "claims", "changes", "earlier_choices"];
const PICTURED = ["board", "outcomes", "moves", "position"];

export const card = (title, ...children) => element("section", { class: "card" }, element("h2", {}, title), ...children);

const prose = (text) => element("p", { class: "prose", dir: "auto" }, text);

/** The rules were written for agents too, so they quote names in backticks. */
export function rules(text) {
  const words = (line) => line.split(/`([^`]+)`/).map((part, index) => (index % 2 ? element("code", {}, part) : part));
  return element(
    "div",
    { class: "rules" },
    text.split(/\n+/).map((line) => element("p", { class: "prose" }, words(line))),
    element("p", { class: "muted small" }, "Where the rules show JSON, the page writes it for you."),
  );
}

/** A list of values, under the names of the things that the view lists in the same order. */
function labelled({ values, items, pool }) {
  const names = Array.isArray(items) ? items : Object.keys(pool ?? {});
  const fits = Array.isArray(values) && names.length === values.length && names.every((name) => typeof name === "string");
  return fits ? Object.fromEntries(names.map((name, index) => [name, values[index]])) : values;
}

function brief(view, layout) {
  const words = BRIEFS.filter((name) => typeof view[name] === "string").map((name) => prose(view[name]));
  const hasValues = !isEmpty(view.values ?? null);
  if (!hasValues && !words.length) return null;
  const values = labelled(view);
  const shown = typeof values === "object" ? layout.block(values, "values") : element("p", { class: "figure" }, plain(values));
  const note = element("p", { class: "muted small" }, "Only you see this. The rules call it ", element("code", {}, "values"), ".");
  const made = card("Your private brief", words, hasValues && [shown, note]);
  made.classList.add("brief");
  return made;
}

function remark({ seat, by, text, message, round, type, n, yours, ...rest }, view, own, layout) {
  const isOwn = seat === own || (by !== undefined && by === view.you);
  const about = [isOwn ? "You" : (by ?? layout.nameOf(seat)), type && inWords(String(type)), round && `round ${round}`];
  const said = text ?? message;
  const more = Object.fromEntries(Object.entries(rest).filter(([, part]) => !isEmpty(part)));
  return element(
    "li",
    { class: isOwn && "own" },
    element("small", {}, about.filter(Boolean).flatMap((part, index) => [index > 0 && " · ", element("bdi", {}, String(part))])),
    said ? prose(String(said)) : null,
    !isEmpty(more) && layout.inline(more),
  );
}

function facts(members, layout) {
  const shown = Object.entries(members).flatMap(([name, value]) => {
    if (Number.isInteger(members[name.slice(0, -1)]) && name.endsWith("s") && Number.isInteger(value)) return [];
    const most = Number.isInteger(value) && Number.isInteger(members[`${name}s`]) && ` of ${members[`${name}s`]}`;
    return element("div", {}, element("dt", {}, inWords(name)), element("dd", {}, layout.inline(value, name), most));
  });
  return shown.length > 0 && element("dl", { class: "facts" }, shown);
}

function kindOf(name, value, hasPicture) {
  if (name === "values" || isEmpty(value) || (BRIEFS.includes(name) && typeof value === "string")) return "hidden";
  if (Object.hasOwn(TALKS, name) && Array.isArray(value) && value.every(isObject)) return "talk";
  if (hasPicture && PICTURED.includes(name)) return "pictured";
  if (PAST.includes(name)) return "past";
  return typeof value === "object" || String(value).length > LONGEST_FACT ? "present" : "fact";
}

/** Elements for the `side` column, for the `present` above the move, and for the `past` below it. */
export function sortView(view, own, layout, hasPicture) {
  const kinds = Object.groupBy(Object.entries(view), ([name, value]) => kindOf(name, value, hasPicture));
  const each = (kind, show) => (kinds[kind] ?? []).map(([name, value]) => show(inWords(name), value, name));
  const talk = (_, said, name) =>
    card(TALKS[name], scroller(TALKS[name], element("ol", { class: "talk" }, said.map((one) => remark(one, view, own, layout)))));
  const part = (title, value, name) =>
    element("div", { class: name === "standing_offer" ? "part offer" : "part" }, element("h3", {}, title), layout.block(value, name));
  const folded = (title, value, name) =>
    element("details", { class: "card" }, element("summary", {}, `${title}, in words`), layout.block(value, name));
  return {
    side: [brief(view, layout), ...each("talk", talk)],
    present: [facts(Object.fromEntries(kinds.fact ?? []), layout), ...each("present", part)],
    past: [...each("past", (title, value, name) => card(title, layout.block(value, name))), ...each("pictured", folded)],
  };
}
