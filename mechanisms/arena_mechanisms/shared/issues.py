"""The type of the `issues` parameter, which is a list of issues or a number to generate."""

from typing import Annotated

from pydantic import Discriminator, Field, Tag

from arena.economics.bargaining.issues import MAX_ISSUES, IssueSpec

Issues = Annotated[
    Annotated[int, Field(ge=1, le=MAX_ISSUES), Tag("count")]
    | Annotated[list[IssueSpec], Field(min_length=1, max_length=MAX_ISSUES), Tag("list")],
    Discriminator(lambda issues: "list" if isinstance(issues, list) else "count"),
]
