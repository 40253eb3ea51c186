"""The client, which plays in a remote arena: it joins, signs, keeps receipts and checks results."""
