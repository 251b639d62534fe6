"""The mix of segments for each value of one column, such as each train."""

from collections import Counter

from segmentry.errors import SegmentryError
from segmentry.evaluation.subject import Subject
from segmentry.features.keys import record_keys
from segmentry.figures import LEAST_LEVEL

MOST_ROWS = 1_000


def segment_mix(subject: Subject) -> dict[str | None, Counter[int]]:
    """Distinct customers by level and segment, largest level first. None is the pooled rest."""
    study, name = subject.study, subject.engine.dialect.name
    if study.mix is None:
        raise SegmentryError("mix_column_needed")
    if not (levels := subject.store.levels(study, subject.segmentation.window, study.mix)):
        return {}
    keys = record_keys(study)
    same = " AND ".join(f"met.__k{i} = placed.{name(key)}" for i, key in enumerate(study.keys))
    members = f"(SELECT met.*, __segment FROM {levels} met JOIN {subject.table} placed ON {same})"
    # With a second key, one person may have several rows of a level.
    people = "count(*)" if len(study.keys) == 1 else "count(DISTINCT __k0)"
    shown = (
        f"SELECT __level, count(*) AS __size FROM members GROUP BY __level"
        f" HAVING {people} >= {LEAST_LEVEL} ORDER BY __size DESC, __level LIMIT {MOST_ROWS}"
    )
    pooled = f"SELECT DISTINCT {keys}, __segment FROM members ANTI JOIN shown USING (__level)"
    counts: dict[str | None, Counter[int]] = {}
    for level, _, segment, count in subject.engine.rows(
        f"WITH members AS {members}, shown AS ({shown})"
        " SELECT __level, __size, __segment, count(*) FROM members JOIN shown USING (__level)"
        " GROUP BY __level, __size, __segment"
        f" UNION ALL SELECT NULL, 0, __segment, count(*) FROM ({pooled}) pooled GROUP BY __segment"
        " ORDER BY __size DESC, __level"
    ):
        counts.setdefault(level, Counter())[segment] = count
    return counts
