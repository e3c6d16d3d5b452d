import pytest

from tests.support.optimising import conv_channels_last, ops_left

IMAGE = ["batch", 12, 2, 3]


def shuffled(g, x, perm=(0, 2, 1, 3, 4)):
    return g.Reshape(g.Transpose(g.Reshape(x, [0, 3, 4, 2, 3]), perm=perm), [0, 12, 2, 3])


def halves(g, x, axis=1, middle=6):
    return g.Slice(x, [0], [middle], [axis]), g.Slice(x, [middle], [99], [axis])


@pytest.mark.parametrize("take", [halves, lambda g, x: g.Split(x, [5, 7], axis=1)])
def test_parts_of_a_shuffle_become_gathers(take):
    assert ops_left(lambda g, x: take(g, shuffled(g, x)), x=IMAGE) == ["Gather", "Gather"]


@pytest.mark.parametrize(
    "model",
    [
        lambda g, x: (*halves(g, y := shuffled(g, x)), y),
        lambda g, x: halves(g, shuffled(g, x), axis=3, middle=1),
        lambda g, x: halves(g, shuffled(g, x, perm=(0, 2, 1, 4, 3))),
    ],
)
def test_shuffle_stays(model):
    assert "Gather" not in ops_left(model, x=IMAGE)


@pytest.mark.parametrize(("row", "gathers_only"), [(6, True), (3, False)])
def test_every_other_channel(row, gathers_only):
    def model(g, x):
        parts = g.Reshape(g.Transpose(g.Reshape(x, [-1, 2, row]), perm=(1, 0, 2)), [2, -1, 6, 2, 3])
        return g.Gather(parts, 0), g.Gather(parts, -1)

    assert (ops_left(model, x=IMAGE) == ["Gather", "Gather"]) == gathers_only


@pytest.mark.parametrize(("offset", "resizes"), [(1, True), (0, False)])
def test_repeated_pixels_become_a_resize_but_tiles_do_not(offset, resizes):
    def repeat(g, x, axis, count):
        tiled = g.Tile(g.Unsqueeze(x, [axis + offset]), [count if each == axis + offset else 1 for each in range(5)])
        return g.Reshape(
            tiled, [0, *(size * count if each == axis else size for each, size in enumerate(x.shape) if each)]
        )

    def model(g, x):
        return conv_channels_last(g, repeat(g, repeat(g, conv_channels_last(g, x), 1, 2), 2, 3))

    assert (ops_left(model, x=IMAGE) == ["Transpose", "Conv", "Resize", "Conv", "Transpose"]) == resizes
