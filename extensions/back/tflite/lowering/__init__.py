"""Rules that come once the axes are in order, and leave each op in a form and a type that a kernel takes."""
