"""Quantised models. Each integer op becomes the float op, between a DEQUANTIZE of each operand and a QUANTIZE."""

import numpy as np

from mo.plugin import FLOAT32, INT32, INT64, Constant, FrontReplacementPattern, Graph, Operation, Value
from mo.toolkit import is_float

from ...load.tflite.operators import DYNAMIC_RANGE_OPS, FlexOperator, Operator
from ...load.tflite.tensors import Quantization, Tensor

# These work on the integers themselves, or hand them on with their parameters.
_ON_INTEGERS = """
    ARG_MAX ARG_MIN BITCAST BITWISE_XOR CAST DENSIFY DEQUANTIZE FLOOR_DIV FLOOR_MOD IF MATRIX_DIAG MATRIX_SET_DIAG
    ONE_HOT QUANTIZE RANK RIGHT_SHIFT SCATTER_ND SHAPE SPARSE_TO_DENSE STABLEHLO_COMPOSITE UNIQUE WHERE WHILE ZEROS_LIKE
""".split()
# These pick or average integers and never rescale them, whatever the parameters of their operands.
_KEEPING_SCALE = """
    AVERAGE_POOL_2D BATCH_TO_SPACE_ND BROADCAST_TO DEPTH_TO_SPACE DYNAMIC_UPDATE_SLICE EMBEDDING_LOOKUP EXPAND_DIMS FILL
    GATHER GATHER_ND MAXIMUM MAX_POOL_2D MINIMUM MIRROR_PAD PACK PAD PADV2 RESHAPE RESIZE_BILINEAR
    RESIZE_NEAREST_NEIGHBOR REVERSE_SEQUENCE REVERSE_V2 SELECT SELECT_V2 SLICE SPACE_TO_BATCH_ND SPACE_TO_DEPTH SPLIT
    SPLIT_V SQUEEZE STRIDED_SLICE TILE TOPK_V2 TRANSPOSE UNPACK
""".split()
# The ports of the input, the weights and the bias.
_BIASED = {"CONV_2D": (0, 1, 2), "DEPTHWISE_CONV_2D": (0, 1, 2), "FULLY_CONNECTED": (0, 1, 2)}
_BIASED["TRANSPOSE_CONV"] = (2, 1, 3)

_Ports = dict[int, Tensor]


class NoteScales(FrontReplacementPattern):
    """Says what the integers of a quantised input or output stand for."""

    run_not_recursively = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        for x in graph.inputs:
            readers = (node.op.operands[port] for node, port in x.uses if isinstance(node.op, Operator))
            _note_scale(graph, f"input '{x.name}'", next(readers, None))
        for name, y in zip(graph.output_names, graph.outputs):
            if isinstance(op := y.producer.op, Operator) and y.index < len(op.results):
                _note_scale(graph, f"output '{name}'", op.results[y.index])


def _note_scale(graph: Graph, what: str, tensor: Tensor | None) -> None:
    if tensor and tensor.quantization and tensor.quantization.scale.size == 1:
        scale, zero = (numbers.read().flat[0] for numbers in tensor.quantization[:2])
        graph.context.journal.note(f"The {what} is quantised with the scale {scale!s} and the zero point {zero}.")


class SpellOutQuantization(FrontReplacementPattern):
    """Puts DEQUANTIZE before each op that reads quantised tensors, and QUANTIZE after it."""

    required = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        for node in list(graph.operations.values()):
            op = node.op
            if isinstance(op, Operator) and not isinstance(op, FlexOperator) and op.op_type not in _ON_INTEGERS:
                keeps_scale = op.op_type in _KEEPING_SCALE and op.results and not is_float(op.results[0].type.dtype)
                operands, results = _at_one_scale(op) if keeps_scale else _at_own_scales(op)
                if operands or results:
                    _spell_out(graph, node, operands, results)


def _is_quantised(tensor: Tensor) -> bool:
    """Wider integers are indices, sizes or biases."""
    return tensor.quantization is not None and tensor.type.dtype.itemsize <= 2


def _at_one_scale(op: Operator) -> tuple[_Ports, _Ports]:
    """With that of the first result for all, the op gives the very integers that it would give on integers."""
    first = op.results[0]
    if not _is_quantised(first) or (first.quantization and first.quantization.scale.size > 1):
        return {}, {}
    operands, results = (
        {
            port: tensor._replace(quantization=first.quantization)
            for port, tensor in enumerate(tensors)
            # Indices may have the same type, but have no parameters.
            if tensor
            and tensor.type.dtype == first.type.dtype
            and (tensor.quantization or tensor.type.dtype != np.int16)
        }
        for tensors in (op.operands, op.results)
    )
    return (operands, results) if operands else ({}, {})


def _at_own_scales(op: Operator) -> tuple[_Ports, _Ports]:
    operands = {port: tensor for port, tensor in enumerate(op.operands) if tensor and _is_quantised(tensor)}
    results = {port: tensor for port, tensor in enumerate(op.results) if tensor.type.dtype.kind in "iu"}
    if not operands:
        return {}, {port: tensor for port, tensor in results.items() if _is_quantised(tensor)}
    return operands | _biases(op, operands), results


def _biases(op: Operator, quantised: _Ports) -> _Ports:
    wide = {port: each for port, each in enumerate(op.operands) if each and each.type.dtype in (INT32, INT64)}
    if op.op_type == "UNIDIRECTIONAL_SEQUENCE_LSTM":
        return wide
    *factors, port = _BIASED.get(op.op_type, (-1, -1, -1))
    scales = [each.scale.read() for at in factors if at in quantised and (each := quantised[at].quantization)]
    if port not in wide or len(scales) < 2 or scales[0].ndim or scales[1].ndim > 1:
        return {}
    # A bias is added to the integer products, so it has their scale, whatever the file says.
    scale, type = Constant.of(scales[0] * scales[1]), wide[port].type
    return {port: Tensor(type, Quantization(scale, Constant.of(np.zeros(scale.shape, type.dtype)), axis=-1))}


def _spell_out(graph: Graph, node: Operation[Operator], operands: _Ports, results: _Ports) -> None:
    def add(op_type: str, x: Value, before: Tensor, after: Tensor) -> Value:
        op = Operator(op_type=op_type, attrs={}, operands=(before,), results=(after,), declared=(after.type,))
        return graph.add(f"{node.id}/{op_type}", op, [x], lineage=node.lineage).port(0)

    has_float_result = any(is_float(tensor.type.dtype) for tensor in node.op.results)
    if has_float_result and node.kind in DYNAMIC_RANGE_OPS:
        graph.context.journal.note(
            "Layers with integer weights compute in floats. LiteRT also rounds their inputs to 8 bits as it runs, "
            "so its results differ by about 1%."
        )
    for port, tensor in operands.items():
        if (x := node.inputs[port]) is None:
            continue
        if has_float_result and node.kind in (*DYNAMIC_RANGE_OPS, "EMBEDDING_LOOKUP") and tensor.type.dtype == np.uint8:
            x, tensor = add("BITCAST", x, tensor, signed := _signed(tensor)), signed
        graph.set_input(node, port, add("DEQUANTIZE", x, tensor, _real(tensor)))
    for port, tensor in results.items():
        integers = add("QUANTIZE", node.outputs[port], _real(tensor), tensor)
        graph.replace(node.outputs[port], integers, except_in=[integers.producer])
    declared = [_real(tensor).type if port in results else tensor.type for port, tensor in enumerate(node.op.results)]
    graph.set_op(node, node.op.replace(declared=declared))


def _real(tensor: Tensor) -> Tensor:
    return Tensor(tensor.type.with_dtype(FLOAT32))


def _signed(weights: Tensor) -> Tensor:
    """The first dynamic-range models call their int8 weights uint8."""
    assert weights.quantization
    zero = Constant.of(np.zeros(weights.quantization.zero.shape, np.int8))
    return Tensor(weights.type.with_dtype(np.int8), weights.quantization._replace(zero=zero))
