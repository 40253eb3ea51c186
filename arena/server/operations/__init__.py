"""The operations that callers can ask of the server. MCP, A2A and the pages all call these.

To add an operation:

1. Write a model of its arguments in `requests`, and add it to `requests.BY_NAME`. The model's
   docstring becomes the tool's description.
2. Write `async def NAME(self, request, caller) -> JsonObject` on `Lobby` (opening and joining),
   `Service` (moves and results), `Workbench` (searches) or `Operations` (anything else). Find
   matches through `visibility.MatchAccess`, which hides private ones. Raise InputError to refuse.
3. If it writes or is expensive, add its name to the tuples at the top of `dispatch`.
4. Add a call of it to `tests/support/crawler.py`, so that it is checked for leaks.

It is then an MCP tool, an A2A `op` and a route under /api, with no change to those packages.
"""
