"""Two companies' agents settle a contract. Neither shows its values to the other or to the arena.

    arena serve
    python examples/procurement/settle.py http://127.0.0.1:8000 contract

Each company gets an invitation to its seat, and has a data folder, and so a key, of its own. In
real use each would run `join` on its own machine. The match is private, and each company's client
refuses to sign a deal that is worth less to it than no deal. The buyer's client also keeps to the
mandate in buyer-limits.toml. If the arena needs a token, put it in ARENA_TOKEN.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import arena

HERE = Path(__file__).parent
COMPANIES = ("buyer", "seller")
MANDATES = {"buyer": HERE / "buyer-limits.toml"}
TOKEN = os.environ.get("ARENA_TOKEN")


def negotiate(url: str, match_id: str, invitation: str, company: str, home: Path) -> str:
    match = arena.join(
        url,
        "boulware:exponent=0.7",
        match=match_id,
        invitation=invitation,
        token=TOKEN,
        name=company,
        values=HERE / f"{company}.toml",
        mandate=MANDATES.get(company),
        data=home,
    )
    if match.agreement is None:
        return f"The {company} has no deal."
    path = home / "agreement.jsonl"
    path.write_text(match.agreement, encoding="utf-8")
    agreement = arena.verify(path, data=home)
    names = ["individual_rationality", *["within_mandate"] * (company in MANDATES)]
    own_verdicts = "; ".join(match.verify().check(name, match.seat).detail for name in names)
    return (
        f"The {company} holds {path}, which is {agreement.status}: "
        f"{agreement.check('agreement').detail}\n  For its eyes only: {own_verdicts}"
    )


def main(url: str, out: str) -> None:
    match_id, invitations = arena.open_with_invitations(
        url,
        "alternating_offers",
        ["invite", "invite"],
        scenario=HERE / "contract.toml",
        own_values=True,
        token=TOKEN,
    )
    with ThreadPoolExecutor() as pool:
        talks = [
            pool.submit(negotiate, url, match_id, invitation, company, Path(out, company))
            for company, invitation in zip(COMPANIES, invitations, strict=True)
        ]
    for talk in talks:
        print(talk.result())


if __name__ == "__main__":
    main(*sys.argv[1:])
