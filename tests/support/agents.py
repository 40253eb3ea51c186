def sends(action):
    return lambda turn: action


def bids(*amounts):
    return [sends({"bid": amount}) for amount in amounts]


def scripted(*actions):
    remaining = iter(actions)
    return lambda turn: next(remaining)
