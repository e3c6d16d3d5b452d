"""The graph, its types, and the machinery that builds, evaluates and rewrites it."""
