"""Play a vehicle's drivers against a running `railsense-live onboard`, and print how quickly frames are answered."""

import os
import time

import numpy as np
import rclpy
from geometry_msgs.msg import TwistStamped
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image, JointState

from railsense.core.samples import NS
from railsense.sim.camera import RailCamera
from railsense_msgs.msg import AdhesionEstimate, SurfaceCondition

SECONDS = 30


def frames() -> list[Image]:
    camera, images = RailCamera(1920, 1080, seed=7), []
    for index in range(20):
        images.append(Image(height=1080, width=1920, encoding="bgr8", step=3 * 1920))
        images[-1].data.frombytes(camera.render(index / 2, lambda places: np.zeros(len(places), int)).tobytes())
    return images


def main() -> None:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    rclpy.init()
    node, images = rclpy.create_node("drivers"), frames()
    camera = node.create_publisher(Image, "camera/image_raw", qos_profile_sensor_data)
    axles = node.create_publisher(JointState, "axles", qos_profile_sensor_data)
    speed = node.create_publisher(TwistStamped, "vehicle/twist", qos_profile_sensor_data)
    sent: dict[str, set[int]] = {"surface/condition": set(), "adhesion/estimate": set()}
    delays_ms: dict[str, list[float]] = {topic: [] for topic in sent}

    def receive(topic: str, message: SurfaceCondition | AdhesionEstimate) -> None:
        stamp_ns = message.header.stamp.sec * NS + message.header.stamp.nanosec
        if stamp_ns in sent[topic]:
            delays_ms[topic].append((time.time_ns() - stamp_ns) / 1e6)

    def send(publisher: rclpy.publisher.Publisher, message: Image | JointState, answer: str) -> None:
        now = node.get_clock().now()
        message.header.stamp = now.to_msg()
        sent[answer].add(now.nanoseconds)
        publisher.publish(message)

    def send_signals() -> None:
        twist = TwistStamped()
        twist.header.stamp, twist.twist.linear.x = node.get_clock().now().to_msg(), 15.0
        speed.publish(twist)
        rad_s = np.random.default_rng().normal(24.2, 0.02, 4).tolist()
        send(axles, JointState(name=list("abcd"), velocity=rad_s, effort=[30_000.0] * 4), "adhesion/estimate")

    def spin(seconds: float) -> None:
        end_s = time.monotonic() + seconds
        while time.monotonic() < end_s:
            rclpy.spin_once(node, executor=executor, timeout_sec=0.01)

    executor = rclpy.executors.SingleThreadedExecutor()
    for topic, kind in zip(sent, (SurfaceCondition, AdhesionEstimate), strict=True):
        node.create_subscription(kind, topic, lambda message, topic=topic: receive(topic, message), 100)
    while not camera.get_subscription_count():
        spin(0.2)
    spin(2)
    seen = sent["surface/condition"]
    timers = [
        node.create_timer(1 / 30, lambda: send(camera, images[len(seen) % len(images)], "surface/condition")),
        node.create_timer(1 / 100, send_signals),
    ]
    spin(SECONDS)
    for timer in timers:
        timer.cancel()
    spin(1)
    for topic, delays in delays_ms.items():
        median, p99 = np.percentile(delays, [50, 99])
        print(f"{topic}: {len(delays)} of {len(sent[topic])} answered; median {median:.1f} ms, 99 % in {p99:.1f} ms")


if __name__ == "__main__":
    main()
