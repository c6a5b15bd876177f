from railsense.core.samples import NS
from railsense.messages import topics
from railsense.operation.health import ERROR, OK, WARN, InputHealth, verdict


def level_and_text(health, now_s, published_as=()):
    return verdict(health.report(now_s, lambda: published_as)[1])


def steady(topic, need="required", age_s=0.004):
    health = InputHealth(topic, need, 0.0)
    for step in range(1, 101):
        health.heard(step / 100)
        health.answered(0, round(age_s * NS), round((age_s + 0.002) * NS))
    return health


def test_a_steady_input_gives_its_rate_and_latency():
    facts, problems = steady(topics.AXLES).report(1.0, list)
    assert (facts["axles (Hz)"], facts["axles worst latency (ms)"], facts["axles dropped"]) == ("100.0", "6.0", "0")
    assert problems == []


def test_silence_is_as_grave_as_the_input_is_needed():
    ours = [topics.GNSS.message]
    for need, level in (("required", ERROR), ("wanted", WARN), ("optional", OK), ("counted", OK)):
        assert level_and_text(InputHealth(topics.GNSS, need, 0.0), 9.0, ours).level == level
    assert level_and_text(steady(topics.GNSS, "optional"), 4.0, ours).level == OK
    assert level_and_text(steady(topics.GNSS, "optional"), 9.0, ours).level == WARN


def test_a_wayside_camera_may_be_quiet_between_trains_but_not_absent():
    assert level_and_text(steady(topics.STRIP), 999.0, [topics.STRIP.message]).level == OK
    assert level_and_text(steady(topics.STRIP), 999.0) == (ERROR, "carriage/strip has no publisher")


def test_another_clock_is_named_with_its_side():
    assert "3.0 s behind" in level_and_text(steady(topics.IMAGE, age_s=3), 1.0).text
    assert "3.0 s ahead" in level_and_text(steady(topics.IMAGE, age_s=-3), 1.0).text


def test_losses_warn_while_they_last_and_stay_counted():
    health = steady(topics.IMAGE)
    health.drop("lost", 100)
    assert "50% of camera/image_raw is lost" in level_and_text(health, 1.0).text
    for _ in range(4):
        facts, problems = health.report(1.0, list)
    assert (facts["camera/image_raw dropped"], problems) == ("100 lost", [])
