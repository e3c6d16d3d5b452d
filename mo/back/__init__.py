"""What every target shares: writers, lowering and weight storage."""
