"""Whether rivals cooperate when nothing tells them to, after Wu et al. (arXiv 2402.12327).

That is the experiment, so no default wording suggests cooperating or names the textbook game.
"""
