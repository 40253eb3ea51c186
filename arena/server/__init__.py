"""The server, which offers the arena's operations over MCP, A2A and web pages.

A move takes this path from the wire to the log:

1. `http.access.AccessMiddleware` checks the request's host, token, rate and size.
2. `mcp.server`, `a2a.handler` or `web.api` takes out the operation's name and arguments.
3. `operations.dispatch.Operations.call` checks the arguments, and calls `Service.submit_move`.
4. The service finds the seat by its token, and passes the move to `matches.live.LiveMatch.change`.
5. That locks the match and calls `Referee.move` or `Referee.signed_move`, which applies the rules,
   adds records to the match's hash chain and signs a receipt.
6. `arena.store.writer.Writer` stores the records in one transaction. A match's first and last
   records also go into the arena's Merkle log. Only then does the caller get its receipt.

`operations` says how to add an operation, and `matches` how a deadline fires.
"""
