"""Changes a model's batch: repairs the constants that have the old one baked in, and refuses what mixes samples.

The source is translated with a symbol for the batch, and `BatchAnalysis` must then prove that the samples stay apart.
"""
