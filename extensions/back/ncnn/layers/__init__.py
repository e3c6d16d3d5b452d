"""The table: for each op that ncnn has, the layer that it becomes."""
