"""What the callers of language models and of A2A agents share."""
