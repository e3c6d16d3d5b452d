"""`--verify`: runs the source and the result on the same inputs, and on a mismatch finds the step at fault."""
