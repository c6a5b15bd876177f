"""Every topic: its relative name, its message type, and the sample that it carries."""

from typing import Literal, NamedTuple

from railsense.core import samples
from railsense.core.samples import carriage, fleet, grease, wheelset


class Topic(NamedTuple):
    name: str
    message: str
    sample: type
    # frames: only the newest matter. signal: from a driver, whatever its QoS. result: ours. latched: sent once.
    delivery: Literal["frames", "signal", "result", "latched"]


def _ours(name: str, sample: type, delivery: Literal["signal", "result", "latched"] = "result") -> Topic:
    return Topic(name, f"railsense_msgs/msg/{sample.__name__}", sample, delivery)


IMAGE = Topic("camera/image_raw", "sensor_msgs/msg/Image", samples.Frame, "frames")
COMPRESSED = Topic("camera/image_raw/compressed", "sensor_msgs/msg/CompressedImage", samples.CompressedFrame, "frames")
AXLES = Topic("axles", "sensor_msgs/msg/JointState", samples.AxleSample, "signal")
SPEED = Topic("vehicle/twist", "geometry_msgs/msg/TwistStamped", samples.SpeedSample, "signal")
STATUS = _ours("vehicle/status", samples.VehicleStatus, "signal")
GNSS = Topic("gnss/fix", "sensor_msgs/msg/NavSatFix", samples.GnssFix, "signal")
CALIBRATION = _ours("wheelset/calibration", samples.WheelCalibration, "latched")
PATCH = _ours("camera/patch", samples.RailPatch)
SURFACE = _ours("surface/condition", samples.SurfaceCondition)
AHEAD = _ours("surface/ahead", samples.SurfaceAhead)
WHEELSET = _ours("wheelset/state", samples.WheelsetState)
ESTIMATE = _ours("adhesion/estimate", samples.AdhesionEstimate)
EVENT = _ours("adhesion/event", samples.AdhesionEvent)
TWIST = _ours("wheelset/twist", wheelset.TwistBatch, "signal")
CONDITION = _ours("wheelset/condition", wheelset.WheelsetCondition)
READINGS = _ours("grease/readings", grease.GreaseReadings, "signal")
SEGMENT = _ours("grease/segment", grease.GreaseSegment)
STRIP = Topic("carriage/strip", "sensor_msgs/msg/Image", carriage.ScanStrip, "signal")
RECOGNITION = _ours("carriage/recognition", carriage.CarriageRecognition)
HOTSPOT = _ours("adhesion/hotspot", fleet.HotspotAhead)
TRUTH = _ours("sim/truth", samples.SimTruth)
# These carry no sample: they are made for people, and only recorded.
MARKERS = Topic("markers", "visualization_msgs/msg/MarkerArray", bytes, "result")
DIAGNOSTICS = Topic("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray", bytes, "result")

STANDING = (STATUS, CALIBRATION)  # each message holds until the next
PICTURES = (IMAGE, COMPRESSED, PATCH)  # costly, and the next one is nearly as good
INPUTS = (IMAGE, COMPRESSED, AXLES, SPEED, STATUS, GNSS, CALIBRATION, TWIST, READINGS, STRIP)
RESULTS = (PATCH, SURFACE, AHEAD, WHEELSET, ESTIMATE, EVENT, HOTSPOT, CONDITION, SEGMENT, RECOGNITION)
ALL = (*INPUTS, *RESULTS, TRUTH)
BY_SAMPLE = {topic.sample: topic for topic in ALL}
