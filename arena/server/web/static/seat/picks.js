// Playing on the picture. A member whose options are all marks of the picture can be picked there.
// Where the forms of an action differ by their `source`, that is picked first, and then a target.

import { inWords } from "../controls/fields.js";

const sourceOf = (form) => form.properties?.source?.const;

const isFormOf = (form, draft) => Object.entries(constantsOf(form)).every(([name, fixed]) => draft?.[name] === fixed);

const constantsOf = (form) =>
  Object.fromEntries(Object.entries(form.properties ?? {}).flatMap(([name, member]) => ("const" in member ? [[name, member.const]] : [])));

export class Picks {
  #whole;
  #marks;
  #sources;
  #source;

  constructor(schema, picture, draft) {
    this.#whole = schema;
    this.#marks = new Set(picture.filter((part) => ["node", "tile"].includes(part.kind)).map((part) => part.id));
    this.#sources = (schema.anyOf ?? []).map(sourceOf).filter((source) => this.#marks.has(source));
    this.#source = this.#sources.find((source) => source === draft?.source);
  }

  /** The forms that are open now, those from the chosen source first. */
  get #forms() {
    const all = this.#whole.anyOf ?? [this.#whole];
    const fromSource = (form) => ({ ...form, title: `${inWords(form.properties.type?.const ?? "go")} from ${this.#source}` });
    return [
      ...all.filter((form) => this.#source && sourceOf(form) === this.#source).map(fromSource),
      ...all.filter((form) => !this.#sources.includes(sourceOf(form))),
    ];
  }

  /** A click on a foe must not begin a gift, so beside sources another form counts once it is chosen. */
  #places(draft) {
    const isPlace = ([, member]) => member.enum?.every((option) => this.#marks.has(option));
    const placesIn = (form) => Object.entries(form.properties ?? {}).filter(isPlace).map(([name, member]) => ({ form, name, marks: member.enum }));
    const chosen = this.#forms.filter((form) => isFormOf(form, draft));
    const others = this.#forms.filter((form) => !this.#sources.length || sourceOf(form));
    return [...chosen, ...others].flatMap(placesIn);
  }

  get schema() {
    return this.#sources.length ? { ...this.#whole, anyOf: this.#forms } : this.#whole;
  }

  pickable(draft) {
    return [...this.#sources, ...this.#places(draft).flatMap((place) => place.marks)];
  }

  picked(draft) {
    return [this.#source, ...this.#places(draft).map((place) => draft?.[place.name])].filter(Boolean);
  }

  hint(draft) {
    const places = this.#places(draft);
    if (places.some((place) => draft?.[place.name] !== undefined)) return "";
    if (this.#source && draft?.source) return `Now pick a neighbour of ${this.#source} on the map, or ${this.#source} again to let go of it.`;
    if (draft?.type && !places.some((place) => isFormOf(place.form, draft))) return "";
    if (places.length) return "Pick one of the dashed places on the map, or choose below.";
    return this.#sources.length ? "To attack or to move troops, first pick one of your own territories on the map." : "";
  }

  /** The draft once this mark is picked. */
  pick(mark, draft) {
    const place = this.#places(draft).find((each) => each.marks.includes(mark));
    if (place) {
      this.#source = sourceOf(place.form);
      return { ...(isFormOf(place.form, draft) && draft), ...constantsOf(place.form), [place.name]: mark };
    }
    this.#source = mark === this.#source ? undefined : mark;
    return this.#source && constantsOf(this.#forms[0]);
  }
}
