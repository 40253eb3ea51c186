// Checks a person's move against their own values, which the arena never sees.
//
// A mechanism names one of CHECKS in its `browser_guard`, and the page lists those declarations.
// A check has `check(values, params)`, which throws if the values do not fit, and `risk`, which says
// how a move could lose, if it could. It refuses all that the mechanism's own `risk` does, and also
// a bid above one's value that happens to be harmless. `fault` names what the rules refuse and the
// action's schema does not.

import { Amount } from "./amount.js";
import { checkScores, dealScore, scoresTemplate } from "./scores.js";

const { read } = Amount;

function priceRisk(price, values, isBuying) {
  if ((price ?? null) === null) return null;
  const [quoted, own] = [read(price), read(values)];
  if (isBuying) return quoted.exceeds(own) && `would pay up to ${price} for what is worth ${values} to you`;
  return own.exceeds(quoted) && `would take as little as ${price} for what costs you ${values}`;
}

function checkList(values, checkEach) {
  if (!Array.isArray(values)) throw new Error("they are a list, in square brackets");
  values.forEach(checkEach);
}

const oneAmount = (risk) => ({ hint: "One number: what a unit is worth to you, or what it costs you.", check: read, risk });

const units = {
  hint: "What each further unit is worth to you, highest first, such as [80, 55].",
  check: (values) => checkList(values, (each) => read(each)),
  fault: ({ bids }) => bids?.some((bid, at) => at > 0 && read(bid).exceeds(read(bids[at - 1]))) && "list the bids from highest to lowest",
  risk({ bids }, { values }) {
    const worth = (count) => Amount.sum(values.slice(0, count).map(read));
    const count = (bids ?? []).findIndex((bid, at) => read(bid).times(read(at + 1)).exceeds(worth(at + 1))) + 1;
    return count > 0 && `bid ${bids[count - 1]} a unit for ${count}, which are worth ${worth(count)} to you in all`;
  },
};

const unitClock = (member) => ({
  hint: units.hint,
  check: units.check,
  risk(action, { price, clinched, paid, values }) {
    for (let count = clinched + 1; count <= action[member]; count++) {
      const cost = Amount.sum([read(paid), read(price).times(read(count - clinched))]);
      const worth = Amount.sum(values.slice(0, count).map((each) => read(each)));
      if (cost.exceeds(worth)) return `could pay ${cost} for ${count}, which are worth ${worth} to you in all`;
    }
    return null;
  },
});

const bundles = {
  hint: 'What each bundle is worth to you, such as [{"items": [0, 1], "value": 60}].',
  check: (values) => checkList(values, (bundle) => [checkList(bundle?.items, (item) => read(item)), read(bundle.value)]),
  risk({ bids }, { values }) {
    const isCovered = (bid) => values.some(({ items, value }) => items.every((item) => bid.items.includes(item)) && !read(bid.value).exceeds(read(value)));
    const bid = (bids ?? []).find((each) => read(each.value).exceeds(read(0)) && !isCovered(each));
    return bid && `bid ${bid.value} for items ${bid.items.join(", ")}, which are worth less to you`;
  },
};

const deals = {
  hint: "Your score for having no deal, and for each option or each end of a range. A deal is worth the sum of its scores, and of your formula if you give one.",
  template: scoresTemplate,
  check: checkScores,
  risk({ type, deal }, { values, standing_offer }, seat, { params }) {
    const terms = type === "accept" ? standing_offer?.deal : type === "offer" && deal;
    if (!terms || !(values.scores || values.formula)) return null;
    const [score, floor] = [dealScore(values, terms, params), read(values.reservation ?? 0)];
    return floor.exceeds(score) && `${type}ed a deal worth ${score} to you, against ${floor} for no deal`;
  },
};

const points = {
  fault: (action, params) => action.points && action.points.reduce((sum, each) => sum + each, 0) !== params.points && `the points must add up to ${params.points}`,
};

const quote = (member) => ({
  hint: 'Your cost as one number. If the tender has attributes, add your options: {"price": 80, "Delivery": "fast"}.',
  check: (values) => read(values?.price ?? values),
  risk({ [member]: bid }, { values }) {
    if ((bid ?? null) === null) return null;
    const options = bid.price === undefined ? [] : Object.keys(bid).filter((name) => name !== "price");
    const other = options.find((name) => bid[name] !== values[name]);
    return other ? `offered another ${other} than the one that your cost is for` : priceRisk(bid.price ?? bid, values.price ?? values, false);
  },
});

const isBuyer = (seat, { params, seats }) => seat < (params.buyers ?? Math.floor(seats / 2));

/** Each is given the declaration's `action`, the member of a move that holds the price or the yes. */
const CHECKS = new Map(
  Object.entries({
    // Every seat is a buyer, and names a price.
    price: (member) => oneAmount((action, { values }) => priceRisk(action[member], values, true)),
    // The first `buyers` seats, or else the first half, are buyers. The others are sellers.
    two_sided_price: (member) => oneAmount((action, { values }, seat, opened) => priceRisk(action[member], values, isBuyer(seat, opened))),
    // A buyer says yes or no to the view's `price`.
    clock: (member) => oneAmount((action, { price, values }) => action[member] && priceRisk(price, values, true)),
    // A buyer asks for a number of units at the view's `price`, having `paid` for those `clinched`.
    unit_clock: unitClock,
    // Every seat is a supplier, and names a price, alone or in an object with its options.
    quote,
    unit_bids: () => units,
    bundle_bids: () => bundles,
    deal_scores: () => deals,
    points: () => points,
    no_risk: () => ({}),
  }),
);

/** The checks for a match's open event, or undefined if its mechanism declares none that is known. */
export function gameOf({ mechanism }) {
  const declared = JSON.parse(document.querySelector("[data-guards]")?.dataset.guards ?? "{}");
  const guard = declared[`${mechanism.name} ${mechanism.source ?? ""}`];
  const make = CHECKS.get(guard?.check);
  return make && { ...make(guard.action), isOneRound: guard.isOneRound };
}
