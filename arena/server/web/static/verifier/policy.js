// A list of witnesses and how many of them must cosign, in the syntax of C2SP tlog-policy.

import { fromBase64, toBase64url, toHex, toUtf8 } from "./bytes.js";
import { sha256 } from "./hash.js";
import { BadKey, importKey } from "./keys.js";

const MAX_WITNESSES = 32;
const [LOG_KEY, WITNESS_KEY] = [1, 4];
const VERIFIER_KEY = /^([^\s+\x00-\x1f]{1,255})\+([0-9a-f]{8})\+(\S+)$/u;

function need(condition, otherwise) {
  if (!condition) throw new BadKey(otherwise);
}

async function readVerifierKey(text, kind) {
  const [, name, id, encoded] = VERIFIER_KEY.exec(text) ?? [];
  const material = name && fromBase64(encoded);
  need(material, "its key is not of the form NAME+ID+KEY");
  const whose = kind === LOG_KEY ? "a log's" : "a witness's";
  need(material[0] === kind, `its key is not ${whose} Ed25519 key`);
  const raw = toBase64url(material.subarray(1));
  const publicKey = await importKey(raw);
  const hashed = await sha256(toUtf8(`${name}\n`), material);
  need(toHex(hashed.subarray(0, 4)) === id, "its key does not fit its id");
  return { text, name, id, raw, publicKey };
}

class PolicyReader {
  witnesses = new Map();
  origins = [];
  group;
  quorum;

  async add([kind, label, ...rest]) {
    if (kind === "witness" && [1, 2].includes(rest.length)) {
      this.#addWitness(label, await readVerifierKey(rest[0], WITNESS_KEY));
    } else if (kind === "log" && label && rest.length < 2) {
      this.origins.push((await readVerifierKey(label, LOG_KEY)).name);
    } else if (kind === "group" && rest.length) this.#addGroup(label, rest);
    else if (kind === "quorum" && label && !rest.length) this.#setQuorum(label);
    else throw new BadKey("it is not a witness, group, quorum or log line");
  }

  #addWitness(label, witness) {
    const { witnesses } = this;
    need(!this.group && !this.quorum, "every witness must come before the group and the quorum");
    const isNew = [...witnesses.values()].every(({ raw }) => raw !== witness.raw);
    need(isNew, "another witness has the same key");
    need(!witnesses.has(label), "another witness has the same name");
    need(witnesses.size < MAX_WITNESSES, `there may be at most ${MAX_WITNESSES} witnesses`);
    witnesses.set(label, witness);
  }

  #addGroup(label, [threshold, ...members]) {
    const labels = [...this.witnesses.keys()];
    const isWhole =
      members.length === labels.length && labels.every((each) => members.includes(each));
    need(
      isWhole && !this.group && !labels.includes(label),
      "only one group is supported, and it must list every witness once",
    );
    const counts = new Map(members.map((_, index) => [String(index + 1), index + 1]));
    counts.set("any", 1).set("all", members.length);
    need(counts.has(threshold), `a group needs any, all or a number from 1 to ${members.length}`);
    this.group = { label, count: counts.get(threshold) };
  }

  #setQuorum(label) {
    need(!this.quorum, "there may be only one quorum");
    const isTheOnlyWitness = this.witnesses.size === 1 && this.witnesses.has(label);
    const namesAll = label === this.group?.label || isTheOnlyWitness;
    need(namesAll, "the quorum must name a group of all the witnesses");
    this.quorum = isTheOnlyWitness ? 1 : this.group.count;
  }
}

/** The `witnesses`, their `quorum`, and the `origins` of the logs accepted. Throws BadKey. */
export async function readPolicy(text) {
  const reader = new PolicyReader();
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    if (/^(#|$)/.test(line.trim())) continue;
    try {
      await reader.add(line.trim().split(/\s+/));
    } catch (error) {
      throw error instanceof BadKey ? new BadKey(`line ${index + 1}: ${error.message}`) : error;
    }
  }
  const { witnesses, origins, group, quorum } = reader;
  need(witnesses.size, "it names no witness");
  need(quorum || !group, "it has a group but no quorum");
  const majority = Math.floor(witnesses.size / 2) + 1;
  return { witnesses: [...witnesses.values()], quorum: quorum ?? majority, origins };
}
