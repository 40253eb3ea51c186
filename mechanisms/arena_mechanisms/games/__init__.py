"""Games of cooperation and betrayal.

`beauty_contest`, `bertrand` and `evacuation` follow Wu et al. (arXiv 2402.12327), who ask whether
rivals cooperate when nothing tells them to. So their default wording never suggests cooperating,
and never names the textbook game.
"""
