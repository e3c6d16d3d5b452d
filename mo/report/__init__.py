"""`--report`: one self-contained page about a conversion or an analysis."""
