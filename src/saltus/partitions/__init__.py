"""Schemes, the partitions that they make, and counts on those."""
