"""Small experiments, and what must be the same about two runs of one."""

import json

import arena

SMALL = {
    "mechanism": "alternating_offers",
    "agents": ["boulware", "conceder"],
    "repeats": 3,
    "seed": 1,
    "params": {"issues": 2, "options": 4, "rounds": 5},
}


def results(folder):
    """Each trial's actions and outcome. Salts, times and the order of the log may differ."""
    found = {}
    for trial, transcript in arena.Experiment(folder).finished():
        openings = [json.loads(line).get("opening", {}) for line in transcript.splitlines()]
        assert trial.tag not in found
        found[trial.tag] = [o.get("action") or o.get("outcome") for o in openings]
    return found


def write_plan(path, plan):
    lines = [
        f"{key} = {json.dumps(value)}" for key, value in plan.items() if type(value) is not dict
    ]
    for name, table in plan.items():
        if type(table) is dict:
            lines += [f"[{name}]", *(f"{k} = {json.dumps(v)}" for k, v in table.items())]
    path.write_text("\n".join(lines), encoding="utf-8")
    return path
