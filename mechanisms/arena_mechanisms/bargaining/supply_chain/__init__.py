"""A buyer and a supplier bargain over a quantity and a payment."""
