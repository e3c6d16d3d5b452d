"""The built-in front passes for Caffe, in running order."""

from .zoom import ChooseZoomRule

ORDER = [ChooseZoomRule]
