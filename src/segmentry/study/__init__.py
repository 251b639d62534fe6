"""A study: frozen settings, equal to its TOML file."""

from segmentry.studies import BUILT_IN
from segmentry.study.loading import load_study, study_text
from segmentry.study.settings import Feature, Role, Study

__all__ = ["BUILT_IN", "Feature", "Role", "Study", "load_study", "study_text"]
