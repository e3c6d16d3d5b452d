"""Passes that trade accuracy for size or speed."""
