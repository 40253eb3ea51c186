// An experiment's transcripts.jsonl: one transcript after another, each extending the same log.

import { fromHex, toHex } from "./bytes.js";
import { Unreadable } from "./faults.js";
import { sha256 } from "./hash.js";
import { rawLinesOf } from "./lines.js";
import { counted, invalid } from "./report.js";

const textOf = (bytes) => new TextDecoder().decode(bytes).trimEnd();

function namesATrial(text) {
  try {
    return "trial" in JSON.parse(text).opening;
  } catch {
    return false;
  }
}

/** Whether a file goes on after a transcript that is a match of an experiment. */
export async function isExperimentLog(file) {
  let [isFirst, hasEnded] = [true, false];
  try {
    for await (const { bytes } of rawLinesOf(file)) {
      if (hasEnded) return true;
      if (isFirst && !namesATrial(textOf(bytes))) return false;
      [isFirst, hasEnded] = [false, isProof(textOf(bytes))];
    }
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error; // reading it as one transcript will say why
  }
  return false;
}

const isProof = (text) => text.startsWith('{"proof"') && text.endsWith("]}}}");

/** Of the log before a match, from the audit path of the first of the log's last two leaves. */
async function rootBefore([, ...peaks]) {
  let root = peaks.length ? fromHex(peaks.shift()) : await sha256();
  for (const peak of peaks) root = await sha256([1], fromHex(peak), root);
  return toHex(root);
}

/**
 * The report on the whole. `check` gives a transcript's `report` and `checkpoint`.
 * A run that was cut short leaves part of a match at the end, which is passed over.
 */
export async function verifyExperimentLog(file, check) {
  let [start, count, root] = [0, 0, toHex(await sha256())];
  const checks = new Map();
  for await (const { bytes, offset } of rawLinesOf(file)) {
    const text = textOf(bytes);
    if (!isProof(text)) continue;
    count += 1;
    const { report, checkpoint } = await check(file.slice(start, offset), start);
    if (!checkpoint) return { ...report, cause: `transcript ${count}: ${report.cause}` };
    const { index, path } = JSON.parse(text).proof.open;
    const isNext = index === 2 * count - 2 && checkpoint.size === BigInt(2 * count);
    if (!isNext || (await rootBefore(path)) !== root) {
      const how = "one has been removed, changed, repeated or moved";
      return invalid({
        name: "inclusion",
        detail: `transcript ${count} does not follow from those before it: ${how}`,
      });
    }
    [start, root] = [offset, toHex(checkpoint.root)];
    for (const each of report.checks) {
      if (checks.get(each.name)?.verdict !== "not_checkable") checks.set(each.name, each);
    }
  }
  const detail = `in each of ${counted(count, "whole transcript")}`;
  const cause = `it has ${counted(count, "transcript")} of an experiment, and this page does not check them against its plan`;
  const summed = [...checks.values()].map((each) =>
    each.verdict === "holds" ? { ...each, detail } : each,
  );
  const complete = { name: "complete", verdict: "not_checkable", detail: cause };
  return { status: "incomplete", cause, checks: [...summed, complete], kind: "experiment" };
}
