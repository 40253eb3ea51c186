"""Asks a model's opinion of what seats said. No transcript, verdict or rating depends on it."""
