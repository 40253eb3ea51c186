"""Matching without money, from ranked lists."""
