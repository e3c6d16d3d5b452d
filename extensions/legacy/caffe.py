"""Caffe layers as old plugins know them."""

from mo.legacy.attributes import Vocabulary

VOCABULARY = Vocabulary({"Softmax": "SoftMax", "TanH": "Tanh", "AbsVal": "Abs", "ELU": "Elu"})
