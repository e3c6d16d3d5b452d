"""Ops that ncnn lacks, and that lowering removes where it can. The entries say why it could not."""

from typing import NoReturn

from mo.plugin import Operation, Unsupported, Value

from ..layer import ncnn


@ncnn.writes("Reshape", "Squeeze", "Unsqueeze", "Expand", "Tile", "ConstantOfShape", "Range", "Slice", "Shape")
def sized(node: Operation, *operands: Value | None) -> NoReturn:
    raise Unsupported("its sizes must follow from those of the inputs, and not be 0")


@ncnn.writes("Loop")
def loop(node: Operation, *operands: Value | None) -> NoReturn:
    raise Unsupported("ncnn has no control flow, so it takes only a loop that is short and of fixed length")


@ncnn.writes("Where")
def where(node: Operation, *operands: Value | None) -> NoReturn:
    raise Unsupported("ncnn can select only by arithmetic, through which a NaN from the other side could spread")


@ncnn.writes("Equal")
def equal(node: Operation, *operands: Value | None) -> NoReturn:
    raise Unsupported("ncnn compares only numbers, and cannot test for NaN")


@ncnn.writes("Gather", "GatherElements", "TopK")
def selection(node: Operation, *operands: Value | None) -> NoReturn:
    raise Unsupported("ncnn has no such layer, and this one is too large or too dynamic to be built from others")
