"""Multi-party negotiation with vetoes and secret score tables, after Abdelnabi et al. (2023)."""
