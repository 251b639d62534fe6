import json

import pytest

import segmentry
from segmentry.simulate import batches

PERIOD = "2024-12-01", "2024-12-30"


@pytest.fixture(scope="module")
def drawn():
    records = next(batches("rfm", 3_000)).records
    run = segmentry.fit("rfm", records, k=3, settings={"backtest": False, "forecast": False})
    return segmentry.campaign(run, "spring"), records


def test_a_campaign_states_its_format(drawn, tmp_path):
    folder = drawn[0].save(tmp_path / "campaign")
    fields = json.loads((folder / "campaign.json").read_text("utf-8"))
    assert fields["campaign_format"] == fields["model"]["format_version"] == 2
    assert segmentry.lift(folder, drawn[1], *PERIOD).summary["campaign"] == "spring"


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"campaign_format": 3, "a_later_field": 1}, "newer_format"),
        ({"campaign_format": None}, "not_a_campaign"),
        ({"campaign_format": "2"}, "not_a_campaign"),
        ({"arms": "many"}, "damaged_campaign"),
    ],
)
def test_another_format_is_refused_by_its_cause(drawn, tmp_path, changes, code):
    folder = drawn[0].save(tmp_path / "campaign")
    (folder / "campaign.json").write_text(json.dumps(drawn[0].summary | changes))
    with pytest.raises(segmentry.SegmentryError) as caught:
        segmentry.lift(folder, drawn[1], *PERIOD)
    assert caught.value.code == code
