"""All that serves the old Model Optimizer's plugins. Nothing here is loaded in a run without plugins."""
