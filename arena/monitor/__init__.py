"""The monitor, which audits an arena's log from outside."""
