"""Which column plays which role."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from segmentry.errors import SegmentryError
from segmentry.language import listing, t
from segmentry.reading.request import Request
from segmentry.sql.parsing import parse, simplified


def match(headers: Sequence[str], request: Request, choices: Mapping[str, str]) -> dict[str, int]:
    """The position of each role and extra column that is there."""
    for role in choices.keys() - request.roles.keys():
        raise SegmentryError(
            t(
                "This study has no role {role!r}. Its roles are {roles}.",
                role=role,
                roles=listing(request.roles),
            )
        )
    found = {role: _chosen(headers, role, text) for role, text in choices.items() if text}
    inputs = {role: parse(r.formula).names for role, r in request.roles.items() if r.formula}
    spare = {name for names in inputs.values() for name in names} - request.needed

    def seek(role: str) -> None:
        if role not in choices and (at := _usual(headers, role, request, found)) is not None:
            found[role] = at

    for role in request.roles:
        given_in_parts = role in inputs and all(choices.get(name) for name in inputs[role])
        if role not in spare and not given_in_parts:
            seek(role)
    for role in inputs.keys() - found.keys():
        for name in inputs[role]:
            if name in request.roles and name not in found:
                seek(name)
    for role in request.roles:
        in_parts = role in inputs and all(name in found for name in inputs[role])
        if role in request.needed and role not in found and not in_parts:
            raise SegmentryError(
                t(
                    "No column was found for the role {role}. The columns are {headers}. "
                    "Name one with -c {role}=COLUMN.",
                    role=role,
                    headers=listing(headers),
                )
            )
    return found | _extras(headers, request, found)


def _extras(headers: Sequence[str], request: Request, roles: Mapping[str, int]) -> dict[str, int]:
    found = {}
    for name in {**request.wishes, **request.extras}:
        if (at := _named(headers, name)) is not None:
            found[name] = at
        elif name in request.extras:
            raise SegmentryError(
                t(
                    "There is no column {name!r}. The columns are {headers}.",
                    name=name,
                    headers=listing(headers),
                )
            )
    if request.everything:
        taken = {*roles.values(), *found.values()}
        found |= {header: at for at, header in enumerate(headers) if at not in taken}
    return found


def _named(headers: Sequence[str], name: str) -> int | None:
    if name in headers:
        return headers.index(name)
    return next((at for at, h in enumerate(headers) if simplified(h) == simplified(name)), None)


def _chosen(headers: Sequence[str], role: str, text: str) -> int:
    if (at := _named(headers, text)) is not None:
        return at
    if text.isdecimal() and 1 <= int(text) <= len(headers):
        return int(text) - 1
    raise SegmentryError(
        t(
            "There is no column {name!r} for the role {role}. The columns are {headers}.",
            name=text,
            role=role,
            headers=listing(headers),
        )
    )


def _usual(
    headers: Sequence[str], role: str, request: Request, taken: Mapping[str, int]
) -> int | None:
    if role in request.hints and (at := _named(headers, request.hints[role])) is not None:
        return at
    usual = {simplified(h) for h in [*_usual_headers().get(role, []), *request.roles[role].headers]}
    free = [(at, _bare(header)) for at, header in enumerate(headers) if at not in taken.values()]
    for wanted in ({simplified(role)}, usual):
        candidates = [at for at, header in free if header in wanted]
        if len(candidates) > 1:
            raise SegmentryError(
                t(
                    "The columns {headers} could each be the {role}. Choose one with "
                    "-c {role}=COLUMN.",
                    headers=listing(headers[at] for at in candidates),
                    role=role,
                )
            )
        if candidates:
            return candidates[0]
    return None


def _bare(header: str) -> str:
    return simplified(re.sub(r"\(.*\)\s*$", "", unicodedata.normalize("NFKC", header)))


@cache
def _usual_headers() -> dict[str, list[str]]:
    return tomllib.loads((Path(__file__).parent / "headers.toml").read_text("utf-8"))
