// A negotiator's values: a score for each option of an issue, or [amount, score] points of a range.

import { isObject } from "../controls/fields.js";
import { dayOf, Terms } from "../verifier/formulas.js";
import { Amount } from "./amount.js";

const KEYS = ["brief", "formula", "scores", "reservation", "discount", "deadline_discount", "cap"];

/** A place in a range of numbers or of dates. */
const position = (written) => Amount.read(dayOf(written) ?? written);

function issueScore(scores, choice) {
  if (!Array.isArray(scores)) {
    if (!isObject(scores) || !Object.hasOwn(scores, choice)) throw new Error(`"${choice}" has no score`);
    return Amount.read(scores[choice]);
  }
  if (!scores.every((point) => Array.isArray(point) && point.length === 2)) throw new Error("give a list of [amount, score] points");
  const points = scores.map(([at, score]) => [position(at), Amount.read(score)]).sort(([one], [other]) => one.compare(other));
  if (points.some(([amount], index) => index > 0 && !amount.exceeds(points[index - 1][0]))) throw new Error("an amount has two scores");
  const at = position(choice);
  const right = points.findIndex(([amount]) => !at.exceeds(amount));
  if (right >= 0 && !points[right][0].exceeds(at)) return points[right][1];
  if (right <= 0) throw new Error(`the points do not reach ${choice}`);
  const [[from, low], [to, high]] = [points[right - 1], points[right]];
  return low.plus(high.minus(low).times(at.minus(from)).dividedBy(to.minus(from)));
}

export function dealScore({ formula, scores = {}, cap }, deal, { derived = [] } = {}) {
  const parts = Object.entries(scores).map(([issue, each]) => issueScore(each, deal[issue]));
  if (formula !== undefined) parts.push(new Amount(...new Terms(derived, deal).number(formula)));
  const total = Amount.sum(parts);
  return (cap ?? null) !== null && total.exceeds(Amount.read(cap)) ? Amount.read(cap) : total;
}

/** A match's issues, which its parameters list or only count. */
function issuesOf({ issues, options }) {
  const numbered = (word, count) => Array.from({ length: count }, (_, index) => `${word}_${index + 1}`);
  return Array.isArray(issues) ? issues : numbered("issue", issues).map((name) => ({ name, options: numbered("option", options) }));
}

/** Throws unless the values score every deal. A misspelt key must not pass for one left out. */
export function checkScores(values, params) {
  const hasFormula = values?.formula !== undefined;
  const scores = values?.scores ?? (hasFormula ? {} : null);
  if (!isObject(scores)) throw new Error("they need a table of scores, or a formula");
  const issues = issuesOf(params);
  const stray = Object.keys(values).find((key) => !KEYS.includes(key)) ?? Object.keys(scores).find((key) => !issues.some(({ name }) => name === key));
  if (stray !== undefined) throw new Error(`"${stray}" is neither an issue of this match nor one of ${KEYS.join(", ")}`);
  for (const key of ["reservation", "cap"]) Amount.read(values[key] ?? 0);
  for (const { name, options, min, max } of issues) {
    if (hasFormula && !Object.hasOwn(scores, name)) continue;
    try {
      for (const choice of options ?? [min, max]) issueScore(scores[name], choice);
    } catch (error) {
      throw new Error(`the scores of ${name}: ${error.message}`);
    }
  }
  const someDeal = Object.fromEntries(issues.map(({ name, options, min }) => [name, options?.[0] ?? min]));
  if (hasFormula) new Terms(params.derived ?? [], someDeal, issues).number(values.formula);
}

/** Values for a person to fill in, as TOML. */
export function scoresTemplate(params) {
  const line = ({ name, options, min, max }) => {
    const scores = options ? `{ ${options.map((option) => `${JSON.stringify(String(option))} = ?`).join(", ")} }` : `[[${min}, ?], [${max}, ?]]`;
    return `${JSON.stringify(name)} = ${scores}`;
  };
  return ["reservation = ?", "[scores]", ...issuesOf(params).map(line)].join("\n");
}
