"""The types of layers that feed a net or judge it, rather than compute."""

IMAGE_READERS = ("Data", "ImageData", "WindowData", "AnnotatedData", "ImageSegData", "DenseImageData", "MemoryData")
FEEDS = (*IMAGE_READERS, "Input", "HDF5Data", "DummyData")

# Losses that apply an activation to their first bottom, which gives the prediction.
ACTIVATING_LOSSES = ("SoftmaxWithLoss", "SigmoidCrossEntropyLoss", "InfogainLoss")
# Layers that only judge predictions, and how many of their bottoms those are. The rest are labels.
JUDGES = {
    **dict.fromkeys(("Accuracy", "SegAccuracy", "DetectionEvaluate", "HDF5Output"), 1),
    **dict.fromkeys(("EuclideanLoss", "HingeLoss", "MultinomialLogisticLoss", "SmoothL1Loss"), 1),
    "ContrastiveLoss": 2,
    "MultiBoxLoss": 3,
    "Silence": 0,
}
