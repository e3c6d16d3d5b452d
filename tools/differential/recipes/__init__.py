"""The steps by which a graph grows. Each takes the draft and a tensor, and returns a new tensor or raises `Unfit`."""
