// The form of one move. It starts blank, and keeps what is typed through a refusal or a reload.

import { control } from "../controls.js";
import { element, fill } from "../dom.js";
import { Picks } from "./picks.js";
import { sentence } from "./screens.js";

const DRAFT = "arena.draft";

/** A browser that refuses storage only loses the draft. */
function drafts(place) {
  const attempt = (work) => {
    try {
      return work();
    } catch {
      return undefined;
    }
  };
  return {
    read: () => attempt(() => JSON.parse(sessionStorage.getItem(DRAFT))[place]),
    write: (draft) => attempt(() => sessionStorage.setItem(DRAFT, JSON.stringify({ [place]: draft }))),
  };
}

/** The schema with its options named as the rest of the page names them. */
function forPeople(schema, layout, name) {
  const made = { ...schema };
  const inner = (part, key = name) => forPeople(part, layout, key);
  if (schema.anyOf) made.anyOf = schema.anyOf.map((part) => inner(part));
  if (schema.items) made.items = inner(schema.items);
  if (schema.properties) {
    const isOptionalNumber = (key, part) => part.type === "integer" && !schema.required?.includes(key);
    const member = ([key, part]) => [key, inner(isOptionalNumber(key, part) ? { description: "Optional.", ...part } : part, key)];
    made.properties = Object.fromEntries(Object.entries(schema.properties).map(member));
  }
  if (schema.type === "integer" && layout.givenOut.includes(name)) made.enum = layout.seatNumbers;
  if (made.enum) made["x-labels"] = new Map(made.enum.map((option) => [option, layout.option(option, name)]));
  // With a default it is a tick, and with this one an empty tick is sent as false.
  if (schema.type === "boolean") made.default ??= null;
  return made;
}

/** `send(action)` resolves once the move is taken. `drawPicture(options)` draws what can be picked. */
export function moveForm({ turn, place, drawPicture, layout, rules, send }) {
  const saved = drafts(place);
  const picks = new Picks(forPeople(turn.action_schema, layout), turn.picture ?? [], saved.read());
  const [fields, score] = [element("div"), element("span", { class: "badge info" })];
  const [hint, guide] = [element("p", { class: "notice info", "aria-live": "polite" }), element("p", { class: "guide" })];
  const refusal = element("p", { class: "notice bad", role: "alert" });
  // The next turn's form may be there before the second half of a double click.
  const onclick = (event) => event.detail > 1 && event.preventDefault();
  const button = element("button", { class: "primary", onclick }, "Send move");
  let made;
  let isSending = false;

  function mount(value) {
    made = control(picks.schema, { value, waitsForKind: true });
    fields.replaceChildren(made.element);
    follow();
  }
  function follow() {
    const draft = made.read();
    const sum = layout.score(draft?.deal);
    saved.write(draft);
    [score.textContent, score.hidden] = [`Your score for this deal: ${sum}`, sum === null];
    if (hint.textContent !== picks.hint(draft)) hint.textContent = picks.hint(draft);
    fill(guide, !turn.view.task && rules.aboutAction(draft?.type, Object.keys(turn.action_schema.properties ?? {}), turn.view.phase));
    const onpick = (mark) => mount(picks.pick(mark, made.read()));
    drawPicture({ pickable: picks.pickable(draft), picked: picks.picked(draft), onpick });
  }
  async function onsubmit(event) {
    event.preventDefault();
    if (isSending) return;
    [isSending, refusal.textContent, button.ariaDisabled] = [true, "", "true"];
    try {
      await send(made.read());
    } catch (error) {
      refusal.textContent = `Your move was not taken. ${sentence(error.message)}`;
      [isSending, button.ariaDisabled] = [false, null];
    }
  }
  mount(saved.read());
  const footer = element("div", { class: "row" }, button, score);
  // A change of kind remakes the controls on `change`, which comes after `input`.
  const onchange = (event) => event.target.matches("[type=radio], [type=checkbox], select") && follow();
  return element("form", { class: "move", oninput: follow, onchange, onsubmit }, hint, fields, guide, refusal, footer);
}
