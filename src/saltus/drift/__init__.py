"""Whole tables against a reference."""
