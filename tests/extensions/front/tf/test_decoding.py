import numpy as np
import pytest
import tensorflow as tf

from tests.support.arrays import noise
from tests.support.tf_models import check_function


@pytest.mark.parametrize(
    ("attributes", "lengths", "dynamic"),
    [
        ({}, [9, 4, 0], False),
        ({"merge_repeated": False, "blank_index": 0}, [3, 9, 1], True),
        ({"blank_index": -2}, [0, 0, 0], False),
    ],
)
def test_greedy_decoding(attributes, lengths, dynamic):
    def decode(scores, lengths):
        [labels], costs = tf.nn.ctc_greedy_decoder(scores, lengths, **attributes)
        return tf.sparse.to_dense(labels, -1), labels.indices, labels.values, labels.dense_shape, costs

    check_function(decode, noise(9, 3, 3), np.int32(lengths), dynamic=dynamic)
