"""The operations that callers can ask of the server. MCP, A2A and the pages all call these.

To add an operation:

1. Write a model of its arguments in `requests`, and add it to `requests.BY_NAME`. The model's
   docstring becomes the tool's description.
2. Write `async def NAME(self, request, caller) -> JsonObject` on `Lobby`, `Service` or `Workbench`.
   Find matches through `visibility.MatchAccess`, which hides private ones. Raise InputError to
   refuse a call.
3. If it writes or is expensive, add its name to the lists at the top of `dispatch`.

It is then an MCP tool, an A2A skill and a route under /api, with no change to those packages.
"""
