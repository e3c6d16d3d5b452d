"""Reads a `--transformations_config`, or knows it by its name."""

import json
import re
from pathlib import Path
from typing import Any

from mo.utils.error import UsageError
from mo.utils.text import listing

from .detections import DetectionRows
from .regions import Regions

_DETECTION_FILES = re.compile(r"(ssd|ssd_v2|faster_rcnn|mask_rcnn|rfcn|efficient_det)_support(_api_v[\d.]+)?\.json")
_POSTPROCESSORS = {"ObjectDetectionAPISSDPostprocessorReplacement", "ObjectDetectionAPIDetectionOutputReplacement"}
_DETECTION_IDS = _POSTPROCESSORS | {
    "ObjectDetectionAPIConstValueOverride",
    "ObjectDetectionAPIMaskRCNNROIPoolingSecondReplacement",
    "ObjectDetectionAPIMaskRCNNSigmoidReplacement",
    "ObjectDetectionAPIOutputReplacement",
    "ObjectDetectionAPIPSROIPoolingReplacement",
    "ObjectDetectionAPIPreprocessor2Replacement",
    "ObjectDetectionAPIPreprocessorReplacement",
    "ObjectDetectionAPIProposalReplacement",
}
_YOLO_IDS = {"TFYOLO", "TFYOLOV3"}

_V3 = tuple(f"detector/yolo-v3/Reshape{suffix}" for suffix in ("", "_4", "_8"))
_V3_TINY = tuple(f"detector/yolo-v3-tiny/Reshape{suffix}" for suffix in ("", "_4"))
_YOLO_FILES = {
    "yolo_v1.json": Regions(20, (3,)),
    "yolo_v1_tiny.json": Regions(20, (2,)),
    "yolo_v2.json": Regions(80, (5,), softmax=True),
    "yolo_v2_tiny.json": Regions(80, (5,), softmax=True),
    "yolo_v2_voc.json": Regions(20, (5,), softmax=True),
    "yolo_v2_tiny_voc.json": Regions(20, (5,), softmax=True),
    "yolo_v3.json": Regions(80, (3, 3, 3), entry_points=_V3),
    "yolo_v3_voc.json": Regions(20, (3, 3, 3), entry_points=_V3),
    "yolo_v3_tiny.json": Regions(80, (3, 3), entry_points=_V3_TINY),
}


def read_config(flag: str, file: Path) -> DetectionRows | Regions:
    """Raises ValueError for a file that is no configuration."""
    if not file.exists():
        name = re.split(r"[\\/]", file.name)[-1]  # the command line may come from another system
        if _DETECTION_FILES.fullmatch(name):
            return DetectionRows()
        if name in _YOLO_FILES:
            return _YOLO_FILES[name]
        raise _refusal(flag, f"{file}, which does not exist and is none of the old tool's for these detectors")
    entries = _entries(file)
    ids = {id for id, _ in entries}
    if unknown := sorted(ids - _DETECTION_IDS - _YOLO_IDS):
        raise _refusal(flag, f"the id {listing(unknown)}")
    if ids <= _DETECTION_IDS and ids & _POSTPROCESSORS:
        return DetectionRows(tuple(key for _, attributes in entries for key in attributes))
    if len(entries) == 1 and ids <= _YOLO_IDS:
        return Regions.described_by(entries[0][1], has_entry_points="TFYOLOV3" in ids)
    raise _refusal(flag, f"{file}, which does not describe the outputs of exactly one detector")


def _entries(file: Path) -> list[tuple[str, dict[str, Any]]]:
    """Each id, with its custom attributes."""
    try:
        listed = json.loads(file.read_bytes())
        return [(str(entry["id"]), dict(entry.get("custom_attributes") or {})) for entry in listed]
    except OSError as error:
        raise ValueError(error.strerror) from error
    except (KeyError, TypeError, RecursionError) as error:
        raise ValueError("expected a list of objects that each have an id") from error


def _refusal(flag: str, what: str) -> UsageError:
    return UsageError(
        f"--{flag} is not supported for {what}. It serves the Object Detection API and YOLO. Leave it out: "
        "detectors convert as they stand and keep their own outputs, which differ from the ones that the config gave. "
        "For other rewrites, write a pass and add it with --extensions."
    )
