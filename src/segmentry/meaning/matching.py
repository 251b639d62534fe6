"""The columns that have been matched to roles so far, and what is still in doubt."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from segmentry.language import phrase, t
from segmentry.meaning.candidates import Tier
from segmentry.meaning.decisions import PURCHASE_ROLES, Effect, StatusKind
from segmentry.meaning.vocabulary import Export
from segmentry.questions import Question
from segmentry.reading import Request
from segmentry.reading.filling_down import FillDown
from segmentry.reading.preview import Preview, Sampled
from segmentry.reading.roles import ASIDE, listed_places, role_question
from segmentry.sql.parsing import simplified
from segmentry.study import Study


@dataclass
class Matching:
    """The columns chosen so far. A role with None is to have no column."""

    study: Study
    request: Request
    preview: Preview
    export: Export | None
    roles: dict[str, Sampled | None]
    is_frozen: bool
    """A model named its columns, so none is guessed from its values alone."""
    statuses: dict[str, StatusKind] = field(default_factory=dict)
    """By header."""
    shown: dict[str, dict[str, Effect]] = field(default_factory=dict)
    """By header, what the other columns say of a status's unknown values."""
    fills: list[FillDown] = field(default_factory=list)
    candidates: dict[str, Tier] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)

    @property
    def free(self) -> Tier:
        return [column for column in self.preview.columns if column not in self.roles.values()]

    @property
    def unclaimed(self) -> Tier:
        """The free columns that no open role of the study's own would take by its headers."""
        roles = [r for r in self.request.roles if self.is_open(r) and r not in PURCHASE_ROLES]
        claimed = {column for role in roles for tier in self.listed(role) for column in tier}
        return [column for column in self.free if column not in claimed]

    @property
    def statuses_as_read(self) -> dict[str, StatusKind]:
        """By the name under which each column is read, which must not clash with a role's."""
        first = self.roles.get("status")

        def name(header: str) -> str:
            if first and header == first.header:
                return "status"
            return header + ASIDE if header.lower() in self.request.roles else header

        return {name(header): kind for header, kind in self.statuses.items()}

    def unmentioned(self, columns: Tier) -> Tier:
        """Without those that the study's settings use."""
        return [c for c in columns if simplified(c.header) not in self.request.mentioned]

    def is_open(self, role: str) -> bool:
        return role in self.request.roles and role not in self.roles

    def listed(self, role: str) -> list[Tier]:
        """The free columns with the role's own name, a usual header, and a vague one."""
        tiers = listed_places(self.preview.headers, role, self.request)
        columns, free = self.preview.columns, self.free
        return [[columns[at] for at in tier if columns[at] in free] for tier in tiers]

    def assign(self, role: str, tiers: Iterable[Tier]) -> Sampled | None:
        """Take the first tier that has a column. If it has several, ask, and go on with one."""
        tier = next(filter(None, tiers), [])
        if len(tier) > 1:
            self.ask(role, "ambiguous_role", tier)
        is_main = role in ("customer", "date", "amount", "order")
        if len(tier) == 1 and is_main and not any(tier[0] in usual for usual in self.listed(role)):
            column, name = tier[0].header, phrase(role)
            self.notes.append(t("{column} is taken for the {role}.", column=column, role=name))
        if tier:
            self.candidates[role] = tier
            self.roles[role] = tier[0]
        return tier[0] if tier else None

    def guess(self, role: str, tier: Tier) -> None:
        """Take a column that only its values speak for."""
        self.assign(role, [] if self.is_frozen else [tier])

    def ask(self, role: str, code: str, tier: Tier) -> None:
        self.candidates[role] = tier
        examples = {column.header: list(dict.fromkeys(column.filled))[:3] for column in tier}
        is_optional = role not in self.request.needed
        self.questions.append(role_question(code, role, examples, is_optional))
