"""Rules that come before the axes are put in order: those that make layers, and spell what TFLite lacks."""
