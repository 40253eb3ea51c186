// Exact amounts, since a guard that rounded could let a loss through or refuse a fair deal.

const WRITTEN = /^(-?\d+)(?:\.(\d+)|\/(0*[1-9]\d*))?$/;

/** A fraction, whose denominator `under` is above 0. */
export class Amount {
  constructor(over, under = 1n) {
    [this.over, this.under] = under < 0n ? [-over, -under] : [over, under];
  }

  /** From an integer, a decimal such as "12.50", or "p/q". */
  static read(written) {
    const [, whole, places = "", under] = (typeof written !== "object" && WRITTEN.exec(written)) || [];
    if (whole === undefined) throw new Error(`${JSON.stringify(written)} is not a number such as 12, 12.50 or 25/2`);
    return new Amount(BigInt(whole + places), under ? BigInt(under) : 10n ** BigInt(places.length));
  }

  static sum(amounts) {
    return amounts.reduce((total, each) => total.plus(each), new Amount(0n));
  }

  plus({ over, under }) {
    return new Amount(this.over * under + over * this.under, this.under * under);
  }

  minus({ over, under }) {
    return this.plus({ over: -over, under });
  }

  times({ over, under }) {
    return new Amount(this.over * over, this.under * under);
  }

  dividedBy({ over, under }) {
    return new Amount(this.over * under, this.under * over);
  }

  /** Below 0, 0 or above 0, as for sorting. */
  compare(other) {
    return Math.sign(Number(this.minus(other).over));
  }

  exceeds(other) {
    return this.compare(other) > 0;
  }

  /** For a person, to three places. */
  toString() {
    return (Number((this.over * 1_000_000n) / this.under) / 1e6).toLocaleString("en", { maximumFractionDigits: 3 });
  }
}
