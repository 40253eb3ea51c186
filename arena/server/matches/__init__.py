"""Keeps this server's matches in play, and shares the work with other replicas.

Replicas are servers on one database. None owns a match, and they never call one another. A
deadline fires like this:

1. The write that starts a step also stores its deadline, by the database's clock.
2. Each replica learns of it from `MatchManager.sync` or its own heartbeat, and times a heartbeat
   for that moment. The heartbeat returns the matches that are due.
3. Each replica that finds the match due calls `LiveMatch.expire`, whose referee makes the default
   moves for the late seats.
4. The database takes only one record at each position of a match. The slower replica gets a
   WriteConflict, reads the new records, sees that the deadline has moved, and writes nothing.

A move that races with the deadline is settled in the same way: the first write wins. So a move
that arrives just after the deadline still counts, if it is stored before the default.

While a job is calling a match's outside agents, step 2 returns that match only to the job's holder.
"""
