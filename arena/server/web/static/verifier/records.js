// Reads a file's lines as records: canonical, fitting their schemas, and each in its part of the
// file. Nothing here says that they are true.

import { canonicalFault, isObject } from "./canonical.js";
import { Unreadable, demand } from "./faults.js";
import { linesOf } from "./lines.js";
import { misfit } from "./schema.js";
import { EVENTS, LINES } from "./shapes.js";

const MAX_READABLE_DEPTH = 1024;
const LONE_SURROGATE = /\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f]/i;

/** Yields each line's `number`, `offset` and `record`, until one is Unreadable or a Violation. */
export async function* recordsOf(file) {
  let last;
  for await (const { number, text, offset } of linesOf(file)) {
    const where = `line ${number}`;
    const record = read(text, where, !last);
    demand(!last?.proof, `${where} comes after the proof, which must be last`);
    demand(!last || !record.agreement, `${where}: an agreement's terms must come first`);
    // An award stands in front of its winner's copy, and has a signature of its own.
    const isAward = last?.agreement && "jws" in last.agreement;
    const mayBegin = record.copy && ("seat" in record.copy ? !last || isAward : last?.agreement && !isAward);
    demand(!record.copy || mayBegin, `${where}: it cannot begin this excerpt`);
    last = record;
    yield { number, offset, record };
  }
  if (!last) throw new Unreadable("it is empty");
  demand(last.proof, "it is cut short: the last line must be the log's proof");
}

function read(text, where, isFirst) {
  const record = parse(text, where);
  const kind = Object.keys(LINES).find((each) => isObject(record?.[each]));
  if (isFirst && !kind) throw new Unreadable(`${where} is not a record of an arena transcript`);
  if (kind === "event" && Number.isSafeInteger(record.event.v) && record.event.v > 2) {
    throw new Unreadable(
      `it is in format ${record.event.v}; a newer verifier is needed to read it`,
    );
  }
  const spelling = canonicalFault(text, record);
  if (spelling && !isPortable(text)) {
    throw new Unreadable(`${where} has a lone surrogate, or a number that is too large`);
  }
  demand(!spelling, `${where}: not canonical JSON: ${spelling}`);
  const fault = kind ? misfitOf(record, kind) : "it is not a record";
  demand(!fault, `${where}: ${fault}`);
  return record;
}

function parse(text, where) {
  // Asked first, since a parser can take many seconds over a line of brackets.
  if (isTooDeep(text)) throw new Unreadable(`${where} is nested over ${MAX_READABLE_DEPTH} deep`);
  try {
    return JSON.parse(text);
  } catch {
    throw new Unreadable(`${where} is not JSON`);
  }
}

function isTooDeep(text) {
  let [depth, inString] = [0, false];
  for (let at = 0; at < text.length && depth <= MAX_READABLE_DEPTH; at++) {
    const character = text[at];
    if (character === "\\") at += 1;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if (character === "[" || character === "{") depth += 1;
    else if (character === "]" || character === "}") depth -= 1;
  }
  return depth > MAX_READABLE_DEPTH;
}

/** Read from the text, since parsing forgets the first value of a repeated key. */
function isPortable(json) {
  const unescaped = json.replace(/\\[\\"]/g, "__");
  const numbers = unescaped.replace(/"[^"]*"/g, "").match(/[0-9][0-9.eE+-]{2,}/g) ?? [];
  return !LONE_SURROGATE.test(unescaped) && numbers.every((each) => Number(each) < Infinity);
}

function misfitOf(record, kind) {
  const fault = misfit(record, LINES[kind], "line");
  if (fault || kind !== "event") return fault;
  const shape = EVENTS.get(record.event.type);
  return shape ? misfit(record.event, shape, "event") : "event.type is unknown";
}
