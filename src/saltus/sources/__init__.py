"""Arrays, frames and files as typed batches, and the sum of their summaries."""
