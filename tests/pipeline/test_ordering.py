from hypothesis import given
from hypothesis import strategies as st

from railsense.core.samples import NS, AxleSample, SpeedSample
from railsense.pipeline.ordering import MAX_HELD, MAX_WAIT_NS, StampOrder

MS = NS // 1000


def axle(stamp_ns):
    return AxleSample(stamp_ns, [1.0], [1.0])


@given(st.integers(0, 80), st.integers(0, 80))
def test_topics_with_different_delays_come_out_in_stamp_order(speed_delay_ms, axle_delay_ms):
    sent = [sample for step in range(40) for sample in (SpeedSample(10 * step * MS, 1.0), axle(10 * step * MS))]
    delay_ms = {SpeedSample: speed_delay_ms, AxleSample: axle_delay_ms}
    order, released = StampOrder([SpeedSample, AxleSample]), []
    for at_ns, _, sample in sorted((s.stamp_ns + delay_ms[type(s)] * MS, index, s) for index, s in enumerate(sent)):
        released += order.add(sample, at_ns)
    released += order.release(NS)
    assert sorted(released, key=sent.index) == sent
    assert released[20:] == sent[20:]  # once both topics have been heard


def test_a_silent_input_delays_the_others_only_briefly():
    order = StampOrder([SpeedSample, AxleSample])
    order.add(SpeedSample(0, 1.0), 0)
    assert order.add(axle(10 * MS), 10 * MS) == []
    assert order.release(10 * MS + MAX_WAIT_NS) == [axle(10 * MS)]
    assert order.add(axle(NS), NS) == [axle(NS)]


def test_a_stray_stamp_does_not_stall_it():
    order, released = StampOrder([SpeedSample, AxleSample]), []
    for step in range(100):
        released += order.add(SpeedSample(10**18 if step == 5 else 10 * step * MS, 1.0), 10 * step * MS)
        released += order.add(axle(10 * step * MS), 10 * step * MS)
    assert len(released) == 200


def test_it_is_bounded_when_the_clock_stands_still():
    order = StampOrder([SpeedSample, AxleSample])
    order.add(SpeedSample(0, 1.0), 0)
    assert sum(len(order.add(axle(step + 1), 0)) for step in range(3 * MAX_HELD)) == 2 * MAX_HELD
