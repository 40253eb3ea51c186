"""Built-in agents for `deal_or_no_deal`."""
