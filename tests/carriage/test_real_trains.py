"""Other people's footage, with the shipped detector and no labels."""

import pytest

from railsense.carriage.library import Entry, Reference
from railsense.carriage.matching.matcher import Matcher
from railsense.carriage.scanning.assembly import scan_pass
from railsense.core.config.carriage import CarriageConfig

PUBLISHED_M = {"double_deck_day": 86, "double_deck_night": 83, "double_deck_snow": 56}  # at 50 px a metre


@pytest.fixture(scope="module")
def trains(shared):
    videos = (shared / "real/trains").iterdir()
    return {path.stem: [one.pixels for one in scan_pass(path, CarriageConfig(), pytest.fail)] for path in videos}


def test_vehicles_and_lengths(trains):
    counts = {"container_flats": 8, "double_deck_day": 4, "double_deck_snow": 3}
    assert {name: len(trains[name]) for name in counts} == counts
    lengths_m = {name: sum(one.shape[1] for one in trains[name]) / 50 for name in PUBLISHED_M}
    assert lengths_m == pytest.approx(PUBLISHED_M, rel=0.1)


def test_whichever_flat_is_enrolled_most_others_are_known_and_no_coach_is(trains, detector):
    flats = [detector.landmarks(one) for one in trains["container_flats"]]
    others = [detector.landmarks(one) for name in PUBLISHED_M for one in trains[name]]
    for flat in flats:
        entry = Entry(type="flat", view="LRAB", derived=False, width=flat.width, height_px=flat.height_px, landmarks="")
        matcher = Matcher([Reference(entry, flat)])
        assert sum(matcher.match(other).type == "flat" for other in flats if other is not flat) >= 4
        assert {matcher.match(other).type for other in others} == {"unknown"}
