"""The op set, one file per family. An op has the name, operands and meaning of the newest ONNX op.

Every public `Op` subclass in this folder is found by name: `g.Conv(...)` builds it and `p.Conv(...)` matches it.
"""
