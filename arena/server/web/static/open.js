// The form that opens a match.

import { call } from "./api.js";
import { control } from "./controls.js";
import { field } from "./controls/fields.js";
import { addCopyButton } from "./copy.js";
import { element, fill } from "./dom.js";
import { fetchPage } from "./fetching.js";

const MOST_LISTED = 8;

const byId = (id) => document.getElementById(id);

function seatChoice(agents, chosen) {
  const option = (value, words = value) => element("option", { value, selected: value === chosen }, words);
  return element(
    "select",
    {},
    option("invite", "By invitation"),
    option("open", "Open to anyone"),
    element("optgroup", { label: "A built-in agent" }, agents.map((name) => option(name))),
  );
}

/** Shows the seats, and returns what reads them. Past the first few, one choice fills the rest. */
function showSeats({ fewest, most, usual, roles, agents, baseline }) {
  const size = control({ type: "integer", minimum: fewest, maximum: most }, { label: "Number of seats", value: usual });
  const choices = Array.from({ length: MOST_LISTED }, (_, seat) => seatChoice(agents, seat ? baseline : "invite"));
  const list = element("div", { class: "members" });
  const labelOf = (seat, count) => {
    if (seat === MOST_LISTED - 1 && count > MOST_LISTED) return `Seats ${seat} to ${count - 1}`;
    return roles[seat] ? `Seat ${seat}: ${roles[seat]}` : `Seat ${seat}`;
  };
  const show = () => {
    const count = Math.min(Math.max(size.read() ?? usual, fewest), most);
    const shown = choices.slice(0, count);
    list.replaceChildren(...shown.map((choice, seat) => field(choice, { label: labelOf(seat, count) })));
  };
  size.element.addEventListener("input", show);
  show();
  byId("seats").append(...(fewest < most ? [size.element] : []), list);
  return () => Array.from({ length: size.read() }, (_, seat) => choices[Math.min(seat, MOST_LISTED - 1)].value);
}

function showSection(holder, schema) {
  const made = control(schema);
  holder.append(made.element);
  holder.hidden = !Object.keys(schema.properties).length;
  // A browser cannot point at a fault that is folded away.
  holder.addEventListener("invalid", () => (holder.open = true), true);
  return made.read;
}

const snippet = (text) =>
  addCopyButton(element("div", { class: "snippet" }, element("pre", {}, element("code", {}, text))));

const inNewTab = (href, words, style = "button") => element("a", { class: style, href, target: "_blank" }, words);

const joining = (match, url) => `arena join ${url} --match ${match.match_id.slice(0, 12)}`;

function invitationTo(match, invitation, url) {
  const { seat, role } = match.seats[parseInt(invitation)];
  const path = `/play#${match.match_id}/${invitation}`;
  return element(
    "div",
    {},
    element("h3", {}, `Invitation to seat ${seat}`, role && `: ${role}`),
    snippet(url + path),
    element("p", { class: "muted small" }, "Or, for an agent:"),
    snippet(`${joining(match, url)} --invitation ${invitation} --agent agent.py:act`),
    inNewTab(path, `Play seat ${seat} yourself`, "button primary"),
  );
}

function showOpened(match, url) {
  const { match_id: id, invitations, free_seats: free } = match;
  const proof = match.disclosure === "public" ? "" : `?opener_token=${match.opener_token}`;
  const parts = [
    element("h2", {}, match.status === "open" ? "The match is open" : "The match has begun"),
    invitations.length > 0 &&
      element("p", { class: "notice warn" }, "Whoever has a link can take its seat. The links are shown only here."),
    ...invitations.map((invitation) => invitationTo(match, invitation, url)),
    free.length > 0 &&
      element("div", {}, element("h3", {}, "For an agent"), snippet(`${joining(match, url)} --agent agent.py:act`)),
    element(
      "p",
      { class: "row" },
      inNewTab(`/matches/${id}${proof}`, "Watch the match"),
      element("button", { type: "button", onclick: () => reveal(false) }, "Open another"),
    ),
  ];
  byId("opened").replaceChildren(...parts.filter(Boolean));
  reveal(true);
}

function reveal(isOpened) {
  byId("opening").hidden = byId("which").hidden = isOpened;
  byId("opened").hidden = !isOpened;
  byId(isOpened ? "opened" : "submit").focus();
}

function setUp(form) {
  const { mechanism, url, seating, sections } = JSON.parse(form.dataset.plan);
  const readSeats = showSeats(seating);
  const holders = [...form.querySelectorAll("[data-section]")];
  const readers = holders.map((holder) => showSection(holder, sections[holder.dataset.section]));
  let isSending = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isSending) return;
    isSending = true;
    byId("refusal").textContent = "";
    try {
      const given = Object.assign({ seats: readSeats() }, ...readers.map((read) => read()));
      showOpened(await call(`open_${mechanism}`, given), url);
    } catch (refusal) {
      fill(byId("refusal"), `The match was not opened: ${refusal.message}.`);
    } finally {
      isSending = false;
    }
  });
  form.hidden = false;
}

/** Swap the form in place, so that the keyboard can go on through the list of mechanisms. */
async function switchTo(mechanism) {
  const path = `/open?${new URLSearchParams({ mechanism })}`;
  byId("opening").inert = true;
  const page = await fetchPage(path).catch(() => location.assign(path));
  if (!page || byId("mechanism").value !== mechanism) return;
  for (const id of ["about", "opening"]) byId(id).replaceWith(page.getElementById(id));
  setUp(byId("opening"));
  history.replaceState(null, "", path);
}

setUp(byId("opening"));
byId("mechanism").addEventListener("change", (event) => switchTo(event.target.value));
