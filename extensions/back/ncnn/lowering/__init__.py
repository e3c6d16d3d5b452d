"""Rules that rewrite ops into a form which ncnn has, and computes correctly."""
