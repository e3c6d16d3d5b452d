"""The front passes for every source, in running order. A source's own follow them."""

from .old_configs import ApplyTransformationsConfig

ORDER = [ApplyTransformationsConfig]
