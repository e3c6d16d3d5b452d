import numpy as np

from mo.back.half import as_half


def test_rounding_is_numpy_s_at_every_boundary():
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    middles = (halves[:-1] + halves[1:]) / 2
    numbers = np.concatenate(
        [halves, middles, np.nextafter(middles, 0), np.nextafter(middles, 1e9), np.float32([1e-42])]
    )
    numbers = np.concatenate([numbers, -numbers])
    np.testing.assert_array_equal(as_half(numbers).view(np.uint16), numbers.astype(np.float16).view(np.uint16))


def test_what_fp16_cannot_hold():
    assert all(as_half(np.float32(numbers)) is None for numbers in ([1, 7e4], [1, -np.inf], [1, np.nan], [1e-6, 0]))
