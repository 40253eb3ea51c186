// How a match ended for one seat, and the evidence that the person can take away.

import { element } from "../dom.js";
import { fromBase64url, toBase64 } from "../verifier/bytes.js";
import { canonical } from "../verifier/canonical.js";
import { amount, isEmpty, Layout } from "./values.js";
import { card } from "./view.js";

const SPKI_PREFIX = "MCowBQYDK2VwAyEA";
const ABORTS = {
  not_filled: "Its seats were not filled in time.",
  missing_nonce: "A seat was away when play was to begin.",
  outage: "Someone was late or could not be reached.",
  interrupted: "It was interrupted.",
  mechanism_error: "Its rules failed.",
  too_long: "It grew too long to record.",
};

const pem = (key) => `-----BEGIN PUBLIC KEY-----\n${SPKI_PREFIX}${toBase64(fromBase64url(key))}\n-----END PUBLIC KEY-----\n`;

function download(label, name, text) {
  const href = text && URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  return text ? element("a", { class: "button", href, download: name }, label) : null;
}

function evidence({ match, record, result, isHonoured }) {
  const stem = `match-${match.match_id.slice(0, 12)}`;
  const verdict = isHonoured
    ? element("p", { class: "notice good" }, "The transcript holds every move that you have a receipt for.")
    : element("p", { class: "notice bad" }, "The transcript lacks a move that you have a receipt for. Keep these files.");
  const committed = record.joining?.committed;
  const attachments = record.moves.flatMap((move) => move.attachments ?? []);
  const hasNotes = record.moves.some((move) => move.notes);
  const files = [
    download("Transcript", `${stem}.jsonl`, result.transcript),
    download("Receipts", `${stem}.receipts`, record.receipts.map((receipt) => `${receipt}\n`).join("")),
    download("Signed agreement", `${stem}.agreement.jsonl`, result.agreement),
    download("Cosignatures", `${stem}.jsonl.cosignatures`, result.cosignatures),
    download("Your values", `${stem}.values`, committed && canonical(committed)),
    download("Your private notes", `${stem}.jsonl.attachments`, hasNotes && attachments.map((each) => `${canonical(each)}\n`).join("")),
    download("Arena's key", "arena.pub", pem(JSON.parse(match.open).arena)),
  ];
  const command = `arena verify ${stem}.jsonl --key arena.pub --receipts ${stem}.receipts${committed ? ` --values ${stem}.values` : ""}`;
  const check = result.transcript && [element("p", { class: "muted small" }, "You can check them offline:"), element("pre", {}, command)];
  return card("Your evidence", isHonoured !== null && verdict, element("p", { class: "row" }, files), check);
}

function payoff({ result, outcome }, layout) {
  const { utility, summary, allocation, payment, outside_option } = result;
  const paid = String(payment).startsWith("-") ? { you_receive: amount(String(payment).slice(1)) } : { you_pay: payment ? amount(payment) : null };
  const own = { you_get: allocation, ...paid, with_no_deal: outside_option ? amount(outside_option) : null, ...summary };
  const details = Object.fromEntries(Object.entries(own).filter(([, value]) => !isEmpty(value)));
  const utilities = (outcome?.utilities ?? []).flatMap((each, seat) => (each === null ? [] : { seat, payoff: each }));
  const everyone = utilities.map(({ seat, payoff }) => element("span", { class: "chip" }, element("bdi", { class: "muted" }, layout.names[seat]), ` ${amount(payoff)}`));
  return [
    element("h2", {}, utility === null ? "The match is over" : "Your payoff"),
    utility !== null && element("p", { class: "figure" }, amount(utility)),
    layout.rows(details),
    everyone.length > 1 && [element("h3", {}, "Everyone's payoffs"), element("p", { class: "chips" }, everyone)],
  ].flat();
}

function abandonment({ result, isStudy }) {
  if (!result.aborted) return [element("h2", {}, "This match is over"), element("p", {}, "The study was stopped and started again.")];
  const words = [ABORTS[result.aborted], isStudy && "It does not count."].filter(Boolean).join(" ");
  return [element("h2", {}, "The match was abandoned"), element("p", {}, words)];
}

export function outcome(ending, names, next) {
  const layout = new Layout(names, ending.record.shown?.view);
  const told = ending.result.result ? payoff(ending.result, layout) : abandonment(ending);
  const summary = element("section", { class: "card outcome" }, told, element("div", { class: "row" }, next));
  return element("div", { class: "columns" }, summary, evidence(ending));
}
