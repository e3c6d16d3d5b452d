"""Rules that respell ops in a form which OpenVINO has, and computes correctly."""
