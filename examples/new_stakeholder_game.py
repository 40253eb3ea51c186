"""Write a stakeholder game out as a folder, to edit and play again.

    python examples/new_stakeholder_game.py my_game --seats 5 --param feasible=40 --seed 1
    python examples/new_stakeholder_game.py harder --scenario my_game --param feasible=15
    arena play stakeholders --scenario harder

The game is a generated one unless --scenario or --param game=NAME says otherwise.
"""

import argparse
import secrets
from pathlib import Path

from arena import InputError
from arena.cli.options import read_params
from arena.client.scenarios import read_scenario
from arena_mechanisms.stakeholders.export import game_files

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("folder", type=Path, help="it must not exist yet")
parser.add_argument("--scenario", type=Path, help="a game's folder to start from")
parser.add_argument("--param", action="append", metavar="K=V", help="as for arena play")
parser.add_argument("--seats", type=int)
parser.add_argument("--seed", default=secrets.token_hex(32))
asked = parser.parse_args()

try:
    start = read_scenario("stakeholders", asked.scenario) or {"game": "generated"}
    files = game_files(start | read_params(asked.param), asked.seed.encode(), asked.seats)
    asked.folder.mkdir(parents=True)
except (InputError, OSError) as error:
    parser.error(str(error))

for name, text in files.items():
    path = asked.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
print(f"Play it with: arena play stakeholders --scenario {asked.folder}")
