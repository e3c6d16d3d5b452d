"""The table: each op that TFLite has an operator for."""
