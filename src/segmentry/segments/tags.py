"""Tags: columns of the customer table whose text comes from the first condition that holds."""

from collections.abc import Sequence

from segmentry.sql.dialect import case
from segmentry.sql.expressions import Scope
from segmentry.study import Study
from segmentry.study.settings import Tag


def tags_sql(study: Study, scope: Scope) -> dict[str, str]:
    """SQL for each of the study's tags that the scope's columns allow."""
    return {
        name: tag_sql(scope, tags)
        for name, tags in study.tags.items()
        if all(scope.knows(tag.when) for tag in tags)
    }


def tag_sql(scope: Scope, tags: Sequence[Tag]) -> str:
    branches = ((scope.condition(tag.when), scope.dialect.text(tag.value)) for tag in tags)
    return case(branches, "CAST(NULL AS STRING)")
