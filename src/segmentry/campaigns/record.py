"""`campaign.json`: how a campaign was drawn, and how to read the records that follow it."""

import json
from pathlib import Path

from segmentry.errors import SegmentryError
from segmentry.language import Language
from segmentry.model import FORMAT_VERSION, Model
from segmentry.study.loading import small_text
from segmentry.study.settings import Settings
from segmentry.study.validation import checked

CONTROL = "control"
MOST_ARMS = 20
FIRST_FORMAT = 2
"""Format 1 had no campaigns."""


class Detectable(Settings):
    """The smallest lift per customer that the smallest arm would show, at 80% power and 5%."""

    buy_rate: float
    usual_buy_rate: float | None = None
    """By the run's forecast. Without one, `buy_rate` is for the hardest case, a rate of a half."""
    spend: float | None = None
    usual_spend: float | None = None
    days: int | None = None
    """The forecast's horizon, for which these hold."""


class CampaignRecord(Settings):
    campaign_format: int = FORMAT_VERSION
    """One number covers the record and the model in it."""
    name: str
    language: Language
    segments: list[int]
    where: str | None
    top: int | None
    holdout: float
    customers: int
    arms: dict[str, int]
    """The customers in each, `control` among them."""
    detectable: Detectable | None
    unbalanced: list[str]
    """Arms whose past differs from the control group's by more than chance usually gives."""
    model: Model


def load_record(folder: Path) -> CampaignRecord:
    """Open the `campaign.json` in a folder. A newer format is refused before any field is read."""
    file = folder / "campaign.json"
    text = small_text(file)
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SegmentryError("bad_json", path=file, why=error) from None
    version = fields.get("campaign_format") if isinstance(fields, dict) else None
    if type(version) is not int or version < FIRST_FORMAT:
        raise SegmentryError("not_a_campaign", path=file)
    if version > FORMAT_VERSION:
        raise SegmentryError("newer_format", path=file, version=version, known=FORMAT_VERSION)
    try:
        return checked(CampaignRecord, fields)
    except SegmentryError as error:
        raise SegmentryError("damaged_campaign", path=file, why=error) from None
