"""Caffe layers as old plugins know them."""

from mo.graph.attributes import Vocabulary

VOCABULARY = Vocabulary({"Softmax": "SoftMax", "TanH": "Tanh", "AbsVal": "Abs", "ELU": "Elu"})
