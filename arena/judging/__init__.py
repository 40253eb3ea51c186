"""A model's opinion of what seats said. It never enters a transcript, a verdict or a rating."""
