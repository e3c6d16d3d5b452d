"""Runs under the framework's own Python, which may be as old as 3.6: `worker.py FRAMEWORK FOLDER`.

Each subfolder holds `case.txt` and `inputs.npz`. It gets the framework's model files and `outputs.npz`.
"""

import os
import re
import sys
from functools import partial
from pathlib import Path

import numpy as np

os.environ.update(GLOG_minloglevel="2", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MXNET_ENGINE_TYPE="NaiveEngine")


def run_caffe(caffe, text, feeds, random):
    shapes = (" ".join(f"dim: {size}" for size in x.shape) for x in feeds.values())
    heads = (f'input: "{name}" input_shape {{ {shape} }}\n' for name, shape in zip(feeds, shapes))
    Path("net.prototxt").write_text("".join(heads) + text)
    net = caffe.Net("net.prototxt", caffe.TEST)
    for layer in net.layers:
        for index, blob in enumerate(layer.blobs):
            is_positive = layer.type == "BatchNorm" and index
            blob.data[...] = random.uniform(0.5 if is_positive else -1, 1, blob.data.shape)
    net.save("net.caffemodel")
    for name, x in feeds.items():
        net.blobs[name].data[...] = x
    return net.forward()


def run_mxnet(mxnet, text, feeds, random):
    # MXNet's own kernels are the reference, except where they are broken: there it is those of MKL-DNN.
    os.environ.setdefault("MXNET_MKLDNN_ENABLED", str(int(bool(re.search(r"RNN|Deconvolution.*dilate", text)))))
    spaces = mxnet.sym._internal, mxnet.sym.contrib, mxnet.sym.op
    names = {name: op for space in spaces for name, op in vars(space).items() if not name.startswith("__")}
    names.update({name: mxnet.sym.var(name, dtype=x.dtype) for name, x in feeds.items()}, mx=mxnet)
    heads = eval(text, names)
    symbol = mxnet.sym.Group(heads) if isinstance(heads, list) else heads
    executor = symbol.simple_bind(mxnet.cpu(), "null", **{name: x.shape for name, x in feeds.items()})
    for name, array in [*executor.arg_dict.items(), *executor.aux_dict.items()]:
        array[:] = feeds[name] if name in feeds else random.uniform(0.5 if name.endswith("var") else -1, 1, array.shape)
    learned = {name: x for name, x in executor.arg_dict.items() if name not in feeds and not name.endswith("label")}
    mxnet.model.save_checkpoint("net", 0, symbol, learned, executor.aux_dict)
    return {str(index): y.asnumpy() for index, y in enumerate(executor.forward(is_train=False))}


def run_paddle(paddle, text, feeds, random):
    """Paddle 2 saves the protobuf form, and Paddle 3 the JSON."""
    names = {**vars(paddle.vision.ops), **vars(paddle), **vars(paddle.nn.functional), "paddle": paddle, "np": np}
    paddle.enable_static()
    paddle.seed(0)
    inputs = {name: paddle.static.data(name, x.shape, x.dtype) for name, x in feeds.items()}
    names.update(inputs, op=partial(_paddle_op, paddle))
    exec(text if "\n" in text else f"y = {text}", names)
    outputs = list(names["y"]) if isinstance(names["y"], (list, tuple)) else [names["y"]]
    executor = paddle.static.Executor(paddle.CPUPlace())
    executor.run(paddle.static.default_startup_program())
    paddle.static.save_inference_model("./net", list(inputs.values()), outputs, executor, skip_prune_program=True)
    program, _, fetched = paddle.static.load_inference_model("./net", executor)
    results = executor.run(program, feeds, fetched, return_numpy=False)
    return {str(index): np.array(y) for index, y in enumerate(results)}


def _paddle_op(paddle, kind, inputs, outputs, **attrs):
    """An op of the protobuf form that has no function. `outputs` has the element type of each slot."""
    block = paddle.static.default_main_program().current_block()
    results = {slot: block.create_var(dtype=dtype) for slot, dtype in outputs.items()}
    block.append_op(type=kind, inputs=inputs, outputs=results, attrs=attrs)
    return [y for slot, y in results.items() if slot != "XShape"]


def main(name, root):
    framework, run = __import__(name), {"caffe": run_caffe, "mxnet": run_mxnet, "paddle": run_paddle}[name]
    for folder in sorted(Path(root).iterdir()):
        if os.fork():  # the frameworks abort on some of what they reject
            os.wait()
            continue
        os.chdir(folder)
        os.dup2(os.open("log.txt", os.O_WRONLY | os.O_CREAT), 2)
        feeds = dict(np.load("inputs.npz"))
        np.savez("outputs.npz", **run(framework, Path("case.txt").read_text(), feeds, np.random.RandomState(0)))
        os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
