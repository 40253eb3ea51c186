// Checks a transcript against the receipts that a seat kept.

import { fromBase64url, fromUtf8 } from "./bytes.js";
import { hash } from "./hash.js";

/**
 * Whether each receipt's event is at the place that the receipt names. The transcript is the one
 * that the seat was given, and the receipts' signatures have been checked.
 */
export async function honoursReceipts(transcript, receipts) {
  try {
    const lines = transcript.split("\n").filter((line) => line.trim());
    const events = lines.map((line) => JSON.parse(line).event).filter(Boolean);
    const found = receipts.map(async (receipt) => {
      const { v, seat, position, head } = JSON.parse(
        fromUtf8(fromBase64url(receipt.split(".")[1])),
      );
      const counted = v === 1 ? events : events.filter((event) => event.seat === seat);
      return (await hash(counted[position])) === head;
    });
    return (await Promise.all(found)).every(Boolean);
  } catch {
    return false;
  }
}
