"""Rules that rewrite ops into a form which OpenVINO has, and computes correctly."""
