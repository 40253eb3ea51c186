// Verifies a transcript or an agreement in one pass. It never replays the rules, so the best
// status that it gives is `incomplete`.

import { Unreadable, Violation } from "./faults.js";
import { Integrity } from "./integrity.js";
import { recordsOf } from "./records.js";
import { invalid, reportOn, unreadable } from "./report.js";

const BUSY_MS = 25;

/**
 * The report on a Blob. `key` names the arena's key as the user knows it, if they do, and
 * `retired` those that it was rotated from.
 * `onProgress` is told the share that has been read, and `signal` stops the work.
 */
export async function verify(file, { key, retired = [], onProgress, signal } = {}) {
  const integrity = new Integrity(key, retired);
  let busySince = performance.now();
  try {
    // Reading goes on past a failed check, since a later line may make the file unreadable.
    for await (const { record, number, offset } of recordsOf(file)) {
      await integrity.add(record, number);
      if (performance.now() - busySince < BUSY_MS) continue;
      await letThePageRun();
      signal?.throwIfAborted();
      onProgress?.(offset / file.size);
      busySince = performance.now();
    }
  } catch (error) {
    if (error instanceof Unreadable) return unreadable(error.message);
    if (error instanceof Violation) return invalid({ name: "chain", detail: error.message });
    throw error;
  }
  return integrity.fault ? invalid(integrity.fault) : reportOn(integrity);
}

/** A message, unlike a timer, is not slowed down in a background tab. */
const letThePageRun = () =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
