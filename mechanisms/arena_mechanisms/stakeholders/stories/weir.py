"""An old weir on a salmon river. Most parties care about only two or three issues."""

from arena_mechanisms.stakeholders.stories.story import Character, Story

WEIR = Story(
    background=(
        '"Millrace Energy" wants to put turbines in a crumbling weir, with a loan from the '
        '"Rivers Fund", whose task is to restore waterways. The "Anglers" would rather see the '
        'weir gone, so that salmon can pass. The "Rowing Club" needs the deep water above it, the '
        '"Lowside Residents" are flooded when that water backs up, and the "Village Co-op" would '
        "like a stake in the power."
    ),
    issues={
        "the height of the weir": (
            "raised by a metre",
            "raised by half a metre",
            "as it is",
            "lowered by half a metre",
            "lowered by a metre",
        ),
        "passage for fish": ("a steel ladder", "a stepped pool pass", "a new side channel"),
        "stopping the turbines for migrating salmon": (
            "never",
            "on spring nights",
            "all spring",
            "in spring and autumn",
        ),
        "flood defence": ("none", "warning sirens", "an earth bank", "a bank and a riverside path"),
        "the village's share of the plant": ("none", "a tenth", "a third"),
    },
    characters=(
        Character(
            "energy",
            "Millrace Energy",
            "Output depends on the height of the weir and on the days that the turbines turn. "
            "Earthworks of any kind are dear, and you would rather keep the shares.",
            ((31, 26, 19, 9, 0), (15, 9, 0), (25, 19, 9, 0), (16, 14, 6, 0), (13, 9, 0)),
            53,
        ),
        Character(
            "fund",
            "Rivers Fund",
            "You are judged on fish passage above all. A slightly lower weir is best for the "
            "river, and a spring stop protects the fish while still repaying your loan. You like "
            "a scheme to have some local owners. Floods are another agency's business.",
            ((0, 6, 17, 24, 18), (0, 26, 41), (0, 15, 23, 12), (0, 0, 0, 0), (0, 12, 9)),
            62,
        ),
        Character(
            "anglers",
            "Anglers",
            "Turbines kill young salmon, so they must stop for the runs. Adults need a natural way "
            "up, and the lower the weir the better. Nothing else interests you.",
            ((0, 3, 10, 17, 22), (0, 17, 33), (0, 20, 35, 45), (0, 0, 0, 0), (0, 0, 0)),
            52,
        ),
        Character(
            "rowers",
            "Rowing Club",
            "A little more depth would be ideal, and any less would ground your boats. A side "
            "channel would cut through your landing stage. Coaches could use a riverside path.",
            ((48, 57, 41, 9, 0), (21, 21, 0), (0, 0, 0, 0), (0, 0, 5, 22), (0, 0, 0)),
            48,
        ),
        Character(
            "residents",
            "Lowside Residents",
            "You want a bank between you and the river, better without walkers looking into your "
            "gardens, and the water behind it as low as it can be.",
            ((0, 10, 24, 37, 46), (0, 0, 0), (0, 0, 0, 0), (0, 16, 54, 45), (0, 0, 0)),
            53,
        ),
        Character(
            "coop",
            "Village Co-op",
            "You want a real share, in a plant that produces enough to pay a dividend.",
            ((23, 19, 13, 6, 0), (0, 0, 0), (17, 13, 6, 0), (0, 0, 0, 0), (0, 36, 60)),
            55,
        ),
    ),
)
