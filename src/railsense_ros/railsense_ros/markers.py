"""The scene as rviz markers. Nothing is drawn while nobody looks."""

from collections import deque

from geometry_msgs.msg import Point, Vector3
from rclpy.duration import Duration
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from railsense.messages import topics
from railsense.messages.topics import Topic
from railsense.operation.scene import SHOWN, Scene
from railsense.operation.shapes import Colour, Shape
from railsense_ros.base import RailsenseNode

FRAME = "railsense"  # on the rail under the first axle: x forward, y left, z up
PERIOD_S = 0.2
TYPES = {"box": Marker.CUBE, "tiles": Marker.CUBE_LIST, "text": Marker.TEXT_VIEW_FACING}
EVERY_ONE = (topics.SEGMENT,)  # of the other topics, only the newest message is decoded
MAX_WAITING = 1000


def _colour(colour: Colour) -> ColorRGBA:
    return ColorRGBA(r=colour[0] / 255, g=colour[1] / 255, b=colour[2] / 255, a=1.0)


def _marker(shape: Shape, number: int) -> Marker:
    marker = Marker(ns=shape.group, id=number, type=TYPES[shape.kind], color=_colour(shape.colour), text=shape.text)
    marker.header.frame_id = FRAME
    marker.lifetime = Duration(seconds=1).to_msg()  # so that nothing stale is shown should this node die
    marker.pose.position = Point(**dict(zip("xyz", map(float, shape.centre_m), strict=True)))
    marker.scale = Vector3(**dict(zip("xyz", map(float, shape.size_m), strict=True)))
    marker.points = [Point(x=float(x), y=float(y), z=float(z)) for (x, y, z), _ in shape.tiles]
    marker.colors = [_colour(colour) for _, colour in shape.tiles]
    return marker


class MarkerNode(RailsenseNode):
    def __init__(self) -> None:
        super().__init__("marker_publisher")
        self._scene = Scene(self.config)
        self._publisher = self.create_publisher(MarkerArray, topics.MARKERS.name, 5)
        self._waiting: dict[Topic, deque[bytes]] = {}
        for topic in SHOWN:
            self._waiting[topic] = deque(maxlen=MAX_WAITING if topic in EVERY_ONE else 1)
            self.listen(topic, lambda topic, data: self._waiting[topic].append(data))
        self.every(PERIOD_S, self._draw)

    def status(self) -> dict[str, str]:
        return {"viewers": str(self._publisher.get_subscription_count())}

    def _draw(self) -> None:
        now_ns = self.steady_ns()
        for topic, waiting in self._waiting.items():
            while waiting:
                if (sample := self.decoded(topic, waiting.popleft())) is not None:
                    self._scene.add(sample, now_ns)
        if self._publisher.get_subscription_count():
            markers = [_marker(shape, number) for number, shape in enumerate(self._scene.shapes(now_ns), 1)]
            self._publisher.publish(MarkerArray(markers=[Marker(action=Marker.DELETEALL), *markers]))
