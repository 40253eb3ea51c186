"""Games of cooperation and betrayal.

`beauty_contest`, `bertrand` and `evacuation` ask whether rivals cooperate when nothing tells them
to, after Wu et al. (arXiv 2402.12327). That is the experiment, so no default wording in them
suggests cooperating or names the textbook game.
"""
