"""A tram line through an old town. Most parties ignore one issue."""

from arena_mechanisms.stakeholders.stories.story import Character, Story

TRAMWAY = Story(
    background=(
        '"Northline Transit" wants to build and run a tram line from the railway station to the '
        'university, and the "Regional Treasury" would pay for much of it. The "Market Traders" '
        'fear that the works will ruin them. The "University" wants its students carried, the '
        '"Bus Drivers" will lose their busiest route, and the "Old Town Society" guards the '
        "look and the quiet of the historic centre."
    ),
    issues={
        "the route": ("along Market Street", "along the river", "round the ring road"),
        "power": ("overhead wires", "batteries in the centre only", "no wires anywhere"),
        "the Treasury's share of the cost": ("80%", "65%", "50%", "35%"),
        "the bus drivers": (
            "no guarantee",
            "first call on tram jobs",
            "retraining on full pay",
            "every job kept for ten years",
        ),
        "the works": (
            "day and night, with streets closed",
            "by day, with streets closed",
            "one block at a time",
            "one block at a time, with a fund for lost trade",
            "only in winter, with the fund",
        ),
    },
    characters=(
        Character(
            "transit",
            "Northline Transit",
            "The subsidy matters most, and then quick works, since you earn nothing until trams "
            "run. Market Street has the most passengers. Batteries and job guarantees cost money.",
            ((18, 12, 0), (12, 7, 0), (32, 23, 12, 0), (14, 12, 6, 0), (24, 20, 14, 8, 0)),
            54,
        ),
        Character(
            "treasury",
            "Regional Treasury",
            "You want to pay about half: more strains the budget, and less loses you your say. "
            "The river route opens land for housing. You prefer retraining to paying benefits, "
            "and works that are neither a scandal nor endless.",
            ((9, 21, 0), (6, 9, 0), (0, 22, 38, 27), (0, 9, 17, 5), (0, 8, 15, 11, 2)),
            55,
        ),
        Character(
            "traders",
            "Market Traders",
            "Closed streets would finish many of you, so the manner of the works comes first. The "
            "river route brings customers near without digging up your street. Wires would foul "
            "your awnings, and a large subsidy will come back as business rates.",
            ((0, 27, 16), (0, 8, 8), (0, 5, 10, 13), (0, 0, 0, 0), (0, 7, 25, 44, 52)),
            48,
        ),
        Character(
            "university",
            "University",
            "You need a direct line, and soon, though not night works beside the halls. A large "
            "subsidy keeps fares low. Wires near the laboratories disturb your instruments.",
            ((34, 24, 0), (0, 6, 19), (22, 16, 7, 0), (0, 0, 0, 0), (17, 25, 17, 13, 0)),
            51,
        ),
        Character(
            "drivers",
            "Bus Drivers",
            "Your members' jobs come before everything. The further the tram keeps from Market "
            "Street, the more bus routes survive. Public money brings public pay scales, and slow "
            "works put off the day.",
            ((0, 9, 17), (0, 0, 0), (16, 12, 5, 0), (0, 21, 43, 58), (0, 2, 5, 6, 9)),
            47,
        ),
        Character(
            "society",
            "Old Town Society",
            "No wires may cross the old squares, and the line should keep as far from them as it "
            "can. Residents must be able to sleep. Who pays and who drives is not your concern.",
            ((0, 19, 36), (0, 33, 45), (0, 0, 0, 0), (0, 0, 0, 0), (0, 12, 19, 19, 15)),
            58,
        ),
    ),
)
