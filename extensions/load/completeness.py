"""For formats whose files may say nothing of an input's shape."""

from mo.graph.graph import Graph
from mo.utils.error import Error
from mo.utils.text import listing


def require_shapes(graph: Graph) -> None:
    """Refuses a model with an input of unknown rank, and shows the flag to add."""
    if not (missing := [value.name for value in graph.inputs if value.type.dims is None]):
        return
    shaped = ",".join(f"{name}[1,3,224,224]" for name in missing)
    flag = "--input_shape '[1,3,224,224]'" if len(graph.inputs) == 1 else f"--input '{shaped}'"
    raise Error(
        f"The model does not give the shape of {listing(missing)}. Add {flag}, with its real sizes (? if dynamic)."
    )
