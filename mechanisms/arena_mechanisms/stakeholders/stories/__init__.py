"""The games that come with the arena. Their tables are open to anyone who reads these files."""

from arena_mechanisms.stakeholders.stories.data_centre import DATA_CENTRE
from arena_mechanisms.stakeholders.stories.story import Story
from arena_mechanisms.stakeholders.stories.tramway import TRAMWAY
from arena_mechanisms.stakeholders.stories.weir import WEIR

__all__ = ["STORIES", "Story"]

STORIES = {"tramway": TRAMWAY, "data_centre": DATA_CENTRE, "weir": WEIR}
