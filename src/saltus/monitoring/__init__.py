"""Alarms on a stream, at a chosen rate of false ones."""
