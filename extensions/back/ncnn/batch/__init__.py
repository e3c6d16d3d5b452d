"""ncnn has no batch axis. This proves where the batch lies in each tensor, and then takes it out."""
