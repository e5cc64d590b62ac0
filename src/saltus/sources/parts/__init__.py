"""Rows as their source holds them, before anything is decided about their columns."""
