// What the page knows of the built-in games on own values, so that it can check a move itself.
//
// A game has `check(values, params)`, which throws if the values do not fit, and `risk`, which says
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
const oneRound = (game) => ({ ...game, isOneRound: true });

const auction = oneRound(oneAmount(({ bid }, { values }) => priceRisk(bid, values, true)));
const market = oneRound(
  oneAmount(({ bid }, { values }, seat, { params, seats }) => priceRisk(bid, values, seat < (params.buyers ?? Math.floor(seats / 2)))),
);
const clock = (question) => oneAmount((action, { price, values }) => action[question] && priceRisk(price, values, true));

const units = oneRound({
  hint: "What each further unit is worth to you, highest first, such as [80, 55].",
  check: (values) => checkList(values, (each) => read(each)),
  fault: ({ bids }) => bids?.some((bid, at) => at > 0 && read(bid).exceeds(read(bids[at - 1]))) && "list the bids from highest to lowest",
  risk({ bids }, { values }) {
    const worth = (count) => Amount.sum(values.slice(0, count).map(read));
    const count = (bids ?? []).findIndex((bid, at) => read(bid).times(read(at + 1)).exceeds(worth(at + 1))) + 1;
    return count > 0 && `bid ${bids[count - 1]} a unit for ${count}, which are worth ${worth(count)} to you in all`;
  },
});

const bundles = oneRound({
  hint: 'What each bundle is worth to you, such as [{"items": [0, 1], "value": 60}].',
  check: (values) => checkList(values, (bundle) => [checkList(bundle?.items, (item) => read(item)), read(bundle.value)]),
  risk({ bids }, { values }) {
    const isCovered = (bid) => values.some(({ items, value }) => items.every((item) => bid.items.includes(item)) && !read(bid.value).exceeds(read(value)));
    const bid = (bids ?? []).find((each) => read(each.value).exceeds(read(0)) && !isCovered(each));
    return bid && `bid ${bid.value} for items ${bid.items.join(", ")}, which are worth less to you`;
  },
});

const deals = {
  hint: "Your score for having no deal, and for each option or each end of a range. A deal is worth the sum of its scores.",
  template: scoresTemplate,
  check: checkScores,
  risk({ type, deal }, { values, standing_offer }) {
    const terms = type === "accept" ? standing_offer?.deal : type === "offer" && deal;
    if (!terms || !values.scores) return null;
    const [score, floor] = [dealScore(values, terms), read(values.reservation ?? 0)];
    return floor.exceeds(score) && `${type}ed a deal worth ${score} to you, against ${floor} for no deal`;
  },
};

const points = oneRound({
  fault: (action, params) => action.points && action.points.reduce((sum, each) => sum + each, 0) !== params.points && `the points must add up to ${params.points}`,
});

const NO_RISK = {};

const GAMES = new Map(
  Object.entries({
    first_price: auction,
    second_price: auction,
    all_pay: auction,
    gsp: auction,
    k_double: market,
    mcafee: market,
    english: clock("stay"),
    dutch: clock("buy"),
    uniform_price: units,
    vcg: bundles,
    pact: oneAmount(({ quote }, { values }, seat) => priceRisk(quote, values, seat === 0)),
    alternating_offers: deals,
    mediation: deals,
    fair_division: NO_RISK,
    max_nash_welfare: points,
    boston: oneRound(NO_RISK),
    deferred_acceptance: oneRound(NO_RISK),
    serial_dictatorship: oneRound(NO_RISK),
    top_trading_cycles: oneRound(NO_RISK),
  }),
);

/** Undefined for a game that the page does not know. One with a `source` is not built in. */
export const gameOf = ({ mechanism }) => (mechanism.source ? undefined : GAMES.get(mechanism.name));
