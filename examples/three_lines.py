import arena

match = arena.play("second_price", [lambda turn: {"bid": turn.values}, "shader"], seed=1)
print(match.verify())
