import arena


def test_two_q_learners_given_time_collude_without_a_word():
    params = {"talk": False, "plan_every": 0, "history": 1, "rounds": 20_000}
    match = arena.play("bertrand", ["q_learner:decay=0.0005"] * 2, params=params, seed=4)
    metrics = match.outcome["metrics"]
    assert metrics["tacit"]
    assert all(600 < price <= 800 for price in metrics["price_0_by_round"][-200:])
