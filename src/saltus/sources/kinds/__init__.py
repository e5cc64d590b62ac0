"""What a column holds: decided once, from all of its values, for every source alike."""
