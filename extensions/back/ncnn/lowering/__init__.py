"""Rules that respell ops in a form which ncnn has, and computes correctly."""
