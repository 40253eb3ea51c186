"""A data centre in a dry valley. Every party cares about every issue."""

from arena_mechanisms.stakeholders.stories.story import Character, Story

DATA_CENTRE = Story(
    background=(
        '"Halcyon Compute" wants to build a data centre in a dry farming valley, and the '
        '"Grid Authority" would finance its connection. The "Irrigators" draw on the same aquifer '
        'and oppose it. The "Town Council" hopes for revenue, the "Glasshouse Growers" for cheap '
        'heat, and the "Climate Coalition" fears that it will keep a gas plant running.'
    ),
    issues={
        "capacity": ("200 MW", "150 MW", "100 MW", "50 MW"),
        "cooling": ("evaporating groundwater", "evaporating treated sewage", "dry coolers"),
        "cuts in load when the grid is strained": (
            "none",
            "up to 20 hours a year",
            "up to 100 hours",
            "up to 250 hours",
            "whenever asked",
        ),
        "waste heat": ("vented", "sold at cost", "piped to neighbours free"),
        "local tax": ("none for 15 years", "none for 5 years", "the usual rate", "a surcharge"),
    },
    characters=(
        Character(
            "operator",
            "Halcyon Compute",
            "Your customers pay for uptime, so long cuts in load hurt most, and then a small site. "
            "Tax relief and cheap cooling help. Selling heat is only a small nuisance.",
            ((27, 21, 11, 0), (16, 11, 0), (30, 27, 18, 7, 0), (8, 6, 0), (19, 14, 7, 0)),
            54,
        ),
        Character(
            "grid",
            "Grid Authority",
            "You must be able to shed this load in a heatwave. About 100 MW pays for the line "
            "without overloading it. Dry coolers draw most when you are shortest, reused heat "
            "eases the winter peak, and a lightly taxed customer is a safer debtor.",
            ((0, 17, 28, 12), (13, 11, 0), (0, 13, 30, 39, 43), (0, 7, 9), (7, 6, 3, 0)),
            56,
        ),
        Character(
            "irrigators",
            "Irrigators",
            "The aquifer must not be touched, and you had hoped to use the treated sewage too. A "
            "smaller site is safer. Your pumps should not be cut before their servers, and they "
            "should pay tax as you do. Free heat would favour your rivals under glass.",
            ((0, 7, 15, 21), (0, 31, 48), (0, 4, 9, 12, 14), (6, 4, 0), (0, 4, 9, 11)),
            52,
        ),
        Character(
            "council",
            "Town Council",
            "You need the usual tax, though a surcharge would scare off other firms, and a large "
            "site pays more of it. You could sell your treated sewage, and heat the school. Some "
            "cuts in load would protect the town from blackouts.",
            ((24, 19, 10, 0), (0, 17, 6), (0, 4, 8, 6, 3), (0, 8, 13), (0, 17, 38, 29)),
            54,
        ),
        Character(
            "growers",
            "Glasshouse Growers",
            "Cheap heat would transform your business. You want plenty of it, and without "
            "interruption. You use the aquifer too, and their tax would lighten yours.",
            ((19, 16, 9, 0), (0, 10, 13), (17, 15, 9, 3, 0), (0, 29, 45), (0, 2, 5, 6)),
            56,
        ),
        Character(
            "climate",
            "Climate Coalition",
            "A small site that yields at peak hours lets the gas plant close. Heat should be "
            "reused. Sewage is the best coolant, as dry coolers waste power. Polluters should pay.",
            ((0, 9, 22, 31), (0, 14, 8), (0, 7, 17, 25, 29), (0, 14, 18), (0, 2, 6, 8)),
            54,
        ),
    ),
)
