"""A collector and a debtor negotiate a repayment plan."""
