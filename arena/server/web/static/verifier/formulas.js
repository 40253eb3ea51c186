// Works out a formula such as (14 - Price) * Quantity for one deal, exactly.
//
// The grammar is that of arena/economics/formulas/syntax.py. A number is a pair of BigInts, with the
// second above 0, a date is the number of its day, and a condition is true or false. Any other
// option of an issue stays text. A fault throws an Error.

const [MAX_LENGTH, MAX_PARTS, MAX_DERIVED, MAX_DIGITS] = [1000, 200, 16, 60n];
const KEYWORD = String.raw`(?:and|or|not|in)(?![\p{L}\p{N}_])`;
const WORD = String.raw`[\p{L}\p{N}_]`;
const TOKEN = new RegExp(
  [
    String.raw`(?<date>[0-9]{4}-[0-9]{2}-[0-9]{2})(?![0-9])`,
    String.raw`(?<unclear>[0-9]+,[0-9]+|[0-9]{4}-[0-9]+-[0-9]+|[0-9]+[\-\/][0-9]+[\-\/][0-9]{4})`,
    String.raw`(?<number>[0-9]+(?:_[0-9]+)*(?:\.[0-9]+)?%?)`,
    String.raw`(?<text>"[^"]*"|'[^']*')`,
    String.raw`(?<sign>[<>=!]=|[\-+*\/()\[\],<>=≤≥≠]|${KEYWORD})`,
    `(?<name>\`[^\`]+\`|(?!\\p{Nd})${WORD}+(?: (?!${KEYWORD})${WORD}+)*)`,
    String.raw`(?<stray>[^ \t\r\n])`,
  ].join("|"),
  "gu",
);
const SPELLINGS = { "=": "==", "≤": "<=", "≥": ">=", "≠": "!=" };
const TESTS = { "<=": [-1, 0], "<": [-1], ">=": [0, 1], ">": [1], "==": [0], "!=": [-1, 1] };
const AMOUNT = /^(-?[0-9]{1,200})(?:\.([0-9]{1,200})|\/([1-9][0-9]{0,199}))?$/;
const SPACE_AT_ENDS = /^[\p{White_Space}\x1c-\x1f]+|[\p{White_Space}\x1c-\x1f]+$/gu;

function fail(cause) {
  throw new Error(cause);
}

/** The number of a date's day, or undefined for anything but a date such as "2027-03-01". */
export function dayOf(written) {
  const day = /^[0-9]{4}-[0-9]{2}-[0-9]{2}$/.test(written) && Date.parse(written) / 86_400_000;
  return Number.isInteger(day) ? day : undefined;
}

function numberOf(value) {
  if (Array.isArray(value)) return value;
  const [, whole, places = "", under] = AMOUNT.exec(dayOf(value) ?? value) ?? fail(`${JSON.stringify(value)} is not a number or a date`);
  return [BigInt(whole + places), under ? BigInt(under) : 10n ** BigInt(places.length)];
}

const truthOf = (value) => (typeof value === "boolean" ? value : fail("expected a condition"));
const size = (integer) => (integer < 0n ? -integer : integer);
const divisor = (one, other) => (other ? divisor(other, one % other) : one);

function arithmetic(sign, one, other) {
  const [[a, b], [c, d]] = [numberOf(one), numberOf(other)];
  const [top, under] = { "+": [a * d + c * b, b * d], "-": [a * d - c * b, b * d], "*": [a * c, b * d], "/": [a * d, b * c] }[sign];
  if (under === 0n) fail("it divides by 0");
  const common = divisor(size(top), size(under)) * (under < 0n ? -1n : 1n);
  const reduced = [top / common, under / common];
  return reduced.some((each) => size(each) > 10n ** MAX_DIGITS) ? fail("a number is too large") : reduced;
}

function order(one, other) {
  const [[a, b], [c, d]] = [numberOf(one), numberOf(other)];
  return Math.sign(Number(a * d - c * b));
}

function compared(sign, one, other) {
  const areTexts = typeof one === "string" && typeof other === "string" && ["==", "!="].includes(sign);
  const isAmount = (text) => AMOUNT.test(text);
  if (areTexts && !(isAmount(one) && isAmount(other))) return (one === other) === (sign === "==");
  return TESTS[sign].includes(order(one, other));
}

function called(name, values) {
  const [first, second, third] = values;
  if (name === "min" || name === "max") return values.reduce((best, each) => (order(each, best) === (name === "min" ? -1 : 1) ? each : best));
  if (name === "abs" && values.length === 1) return numberOf(first).map(size);
  if (name === "if" && values.length === 3) return truthOf(first) ? second : third;
  return fail(`${name} is not one of min, max, abs(x) and if(condition, x, y)`);
}

function tokensOf(text) {
  if (typeof text !== "string" || [...text].length > MAX_LENGTH) fail(`a formula is text of at most ${MAX_LENGTH} characters`);
  const tokens = [...text.matchAll(TOKEN)].map(({ groups }) => {
    const [kind, written] = Object.entries(groups).find(([, each]) => each !== undefined);
    if (kind === "stray" || kind === "unclear") fail(`a formula cannot hold ${written}`);
    return { kind: kind === "sign" ? (SPELLINGS[written] ?? written) : kind, written: /^["'`]/.test(written) ? written.slice(1, -1) : written };
  });
  return tokens.length > MAX_PARTS ? fail(`a formula has at most ${MAX_PARTS} parts`) : tokens;
}

/** Parses and works out at once. `names` gives each name's value, and `isOption` knows the texts. */
function evaluate(text, names, isOption) {
  const ahead = [{ kind: "end", written: "the end" }, ...tokensOf(text).reverse()];
  const take = (...kinds) => kinds.includes(ahead.at(-1).kind) && ahead.pop();
  const expect = (...kinds) => take(...kinds) || fail(`the formula cannot be read at ${ahead.at(-1).written}`);
  const chain = (operand, signs, combine) => () => {
    let value = operand();
    for (let token; (token = take(...signs)); ) value = combine(token.kind, value, operand());
    return value;
  };
  const list = (closing) => {
    const items = [disjunction()];
    while (expect(",", closing).kind === ",") items.push(disjunction());
    return items;
  };
  const factor = () => {
    const { kind, written } = expect("number", "date", "text", "name", "-", "(");
    if (kind === "-") return arithmetic("-", 0, factor());
    if (kind === "(") return [disjunction(), expect(")")][0];
    if (kind === "number") return arithmetic("/", written.replace(/[_%]/g, ""), written.endsWith("%") ? 100 : 1);
    if (kind !== "name") return dayOf(written) !== undefined || isOption(written) ? written : fail(`no issue has the option ${written}`);
    if (take("(")) return called(written.toLowerCase(), list(")"));
    return names.has(written) ? names.get(written) : fail(`there is no issue named ${written}`);
  };
  const sum = chain(chain(factor, ["*", "/"], arithmetic), ["+", "-"], arithmetic);
  const test = () => {
    let [left, truth, token] = [sum(), undefined, take("in", "not")];
    if (token) {
      if (token.kind === "not") expect("in");
      expect("[");
      return list("]").some((item) => compared("==", left, item)) === (token.kind === "in");
    }
    while ((token = take(...Object.keys(TESTS)))) truth = compared(token.kind, left, (left = sum())) && (truth ?? true);
    return truth ?? left;
  };
  const negation = () => (take("not") ? !truthOf(negation()) : test());
  const logic = (word, ...both) => both.map(truthOf)[word === "and" ? "every" : "some"](Boolean);
  const disjunction = chain(chain(negation, ["and"], logic), ["or"], logic);
  return [disjunction(), expect("end")][0];
}

/** One deal's terms by name, with the amounts that are derived from them. */
export class Terms {
  #derived;
  #names;
  #isOption;

  /** With `issues`, a misspelt option in a formula is a fault. */
  constructor(derived, deal, issues) {
    if (derived.length > MAX_DERIVED) fail("there are too many derived amounts");
    [this.#derived, this.#names] = [derived, new Map(Object.entries(deal))];
    this.#isOption = (text) => issues?.some(({ options }) => options?.includes(text)) ?? true;
    for (const { name, formula } of derived) this.#names.set(name, this.number(formula));
  }

  number(formula) {
    return numberOf(evaluate(formula, this.#names, this.#isOption));
  }

  /** Such as "Total: 48,000.00 EUR", with "about" before an amount that had to be rounded. */
  derivedWords() {
    return this.#derived.map(({ name, unit = "", places = 2 }) => {
      if (!(places >= 0 && places <= 12)) fail("there are too many decimal places");
      const [[top, under], one] = [this.#names.get(name), 10n ** BigInt(places)];
      const rounded = (2n * size(top) * one + under) / (2n * under);
      const digits = (rounded / one).toLocaleString("en-US") + (places ? `.${String(rounded % one).padStart(places, "0")}` : "");
      const before = ((top * one) % under ? "about " : "") + (top < 0n ? "-" : "");
      return `${name}: ${`${before}${digits} ${unit}`.replace(SPACE_AT_ENDS, "")}`;
    });
  }
}
