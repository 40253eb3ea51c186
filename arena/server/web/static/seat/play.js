// One match, from taking the seat to its result.

import { Refusal } from "../api.js";
import { honoursReceipts } from "../verifier/receipts.js";
import { holdAlone } from "./storage.js";
import { sentence, showInOtherTab, showWelcome } from "./screens.js";
import { Seat } from "./seat.js";
import { Table } from "./table.js";

const WAIT_S = 25;
const WAIT_FOR_ROSTER_S = 3;

function ignoreRefusal(error) {
  if (!(error instanceof Refusal)) throw error;
}

/**
 * `entry` says how the person came: `invitation`, and either `study` or `describe`.
 * Resolves to what the last screen shows, or to null if a study's match ended without this seat.
 */
export async function play(match, entry) {
  const seat = new Seat(match, entry);
  await holdAlone(seat.name, showInOtherTab);
  await seat.load();
  const { record } = seat;
  if (record.joining && !record.token) await seat.join().catch(ignoreRefusal);
  if (!record.token && (entry.study?.is_playing ?? true)) await showWelcome(match, entry, seat);
  if (!record.token) return null;
  await seat.send().catch(ignoreRefusal);
  await playTurns(match, entry, seat);
  const result = await seat.result();
  const isHonoured = seat.signer && result.transcript ? await honoursReceipts(result.transcript, record.receipts) : null;
  return { match, record, result, isHonoured, isStudy: Boolean(entry.study) };
}

async function playTurns(match, entry, seat) {
  const table = new Table(match, seat, entry.study);
  let turn = await seat.nextTurn(0);
  while (turn.status !== "finished") {
    if (entry.describe && table.hasFreeSeats) table.setSeats((await entry.describe()).seats);
    if (turn.status === "waiting") {
      table.wait();
      turn = await seat.nextTurn(table.hasFreeSeats ? WAIT_FOR_ROSTER_S : WAIT_S);
    } else if (turn.step === "reveal") {
      await reveal(table, seat, turn);
      turn = await seat.nextTurn(0);
    } else {
      turn = await takeTurn(table, seat, turn);
    }
  }
}

async function reveal(table, seat, turn) {
  try {
    await seat.reveal(turn);
  } catch (refusal) {
    ignoreRefusal(refusal);
    if (turn.turn === 0) return;
    await seat.giveUp(turn).catch(ignoreRefusal);
    await table.pause("Your sealed move did not count", sentence(refusal.message));
  }
}

async function takeTurn(table, seat, turn) {
  await seat.note({ shown: { view: seat.viewOf(turn), picture: turn.picture } });
  const hasMoved = await table.ask(turn);
  const next = await seat.nextTurn(0);
  if (hasMoved || next.status === "finished" || (next.status === "your_turn" && next.turn === turn.turn)) return next;
  // A page that went on asking would count as present, and keep the others waiting every turn.
  await table.pause("Your time ran out");
  return seat.nextTurn(0);
}
