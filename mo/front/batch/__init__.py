"""Changes a model's batch: repairs the constants that have the old one baked in, and refuses what mixes samples.

The source is translated with a symbol for the batch. Every tensor computed from the samples must then keep that symbol
as a factor of exactly one dim, and no op may work along that axis.
"""
