"""Ausubel's ascending auction of identical units."""
