"""The Chinese catalogue holds every text that people see, and nothing else."""

import ast
import errno
import os
import pickle
import re
import tomllib
from pathlib import Path
from string import Formatter

import pytest
from samples import simulated

import segmentry
from segmentry.errors import error_messages
from segmentry.language import MESSAGES, catalogue, speaking, t
from segmentry.study import BUILT_IN, load_study

SOURCE = Path(segmentry.__file__).parent
STORED = Path(__file__).parents[1] / "stored"


def texts_in_code():
    for path in sorted(SOURCE.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "t":
                assert isinstance(node.args[0], ast.Constant), f"{path}:{node.lineno}"
                yield node.args[0].value
    for path in sorted(SOURCE.rglob("*.html")):
        yield from (text for _, text in re.findall(r"\bt\(([\"'])(.*?)\1", path.read_text("utf-8")))


def codes_in_code():
    for path in sorted(SOURCE.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            yield from [node.value] if isinstance(node, ast.Constant) else []


def texts_in_studies():
    """A stored model holds the texts of its own day, which must stay translated."""
    runs = [run for study in BUILT_IN for run in STORED.glob(f"format-*/{study}")]
    stored = [segmentry.load_model(run).study for run in runs]
    for study in [*map(load_study, BUILT_IN), *stored]:
        yield from (study.title, study.noun, f"{{count}} {study.noun}", study.method)
        yield from (*study.roles, *study.tags)
        yield from (m.replace("_", " ") for words in study.words.values() for m in words.meanings)
        yield from (spellings[0] for spellings in study.grades)
        yield from (level for levels in study.generalise.values() for level in levels)
        for f in study.features.values():
            yield from (f.label, f.low, f.high, f.at_most, f.at_least, f.heading)
        yield from (part.label for part in [*study.filters.values(), *study.scores.values()])
        for rule in study.names:
            yield from (rule.name, rule.says, rule.action)


def texts_of_the_system():
    """The usual reasons why a file can't be read or written."""
    names = ["ENOENT", "EACCES", "EPERM", "EISDIR", "ENOTDIR", "ENOSPC", "EROFS", "ENAMETOOLONG"]
    return [os.strerror(getattr(errno, name)) for name in names]


def all_texts():
    texts = [*texts_in_code(), *texts_in_studies(), *texts_of_the_system()]
    return [text for text in dict.fromkeys(texts) if text]


def fields(template):
    parts = Formatter().parse(template)
    return {(name, spec) for _, name, spec, _ in parts if name and "|" not in spec}


def translations():
    errors = [(texts["en"], texts["zh"]) for texts in error_messages().values()]
    return [*catalogue("zh").items(), *errors]


def test_every_error_has_a_message_and_every_message_an_error():
    source = "".join(path.read_text("utf-8") for path in SOURCE.rglob("*.py"))
    assert set(re.findall(r'SegmentryError\(\s*"([^"]+)"', source)) - set(error_messages()) == set()
    assert set(error_messages()) - set(codes_in_code()) == set()


def test_a_text_has_one_translation():
    files = [tomllib.loads(path.read_text("utf-8")) for path in MESSAGES.glob("zh/*.toml")]
    assert [en for file in files for en, zh in file.items() if catalogue("zh")[en] != zh] == []


def test_an_error_is_data_and_each_interface_words_it():
    with pytest.raises(segmentry.SegmentryError) as caught:
        segmentry.fit("rfm", simulated("rfm", 100), as_of="--k")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.values, error.options) == ("bad_as_of", {"value": "--k"}, {"--as-of"})
    assert str(error).endswith("In Python, --as-of is as_of=.")
    assert error.worded().startswith("--as-of can't be '--k'.")
    with speaking("zh"):
        assert re.search("[一-鿿]", error.worded())


def test_the_catalogue_is_complete_and_has_nothing_spare():
    assert set(catalogue("zh")) == set(all_texts())


def test_translations_keep_their_placeholders():
    assert [en for en, zh in translations() if fields(en) != fields(zh)] == []


def test_translations_keep_the_options_that_they_name():
    def options(text):
        return set(re.findall(r"--[a-z][a-z-]+", text))

    assert [en for en, zh in translations() if options(en) - options(zh)] == []


def test_one_of_a_thing_is_singular_and_users_words_stay():
    assert t("{reason} ({rows:,} {rows:row|rows})", reason="1 days", rows=1) == "1 days (1 row)"
    assert (
        t("{reason} ({rows:,} {rows:row|rows})", reason="Late", rows=1_001) == "Late (1,001 rows)"
    )
    result = segmentry.fit("table", simulated("table", 60), k=1)
    assert result.overview.headline == "60 customers in 1 segment"


def keys_of(value):
    if isinstance(value, dict):
        return {key: keys_of(item) for key, item in value.items()}
    return [keys_of(item) for item in value] if isinstance(value, list) else None


@pytest.mark.parametrize("study", BUILT_IN)
def test_chinese_changes_the_words_and_nothing_else(study):
    rows = {"air-passengers": 60_000, "ticket-agents": 20_000}.get(study, 4_000)
    records = simulated(study, rows)
    english, chinese = (segmentry.fit(study, records, lang=lang) for lang in ("en", "zh"))
    assert keys_of(chinese.summary) == keys_of(english.summary)
    same = [result.customers.drop(columns="segment_name") for result in (english, chinese)]
    assert same[0].equals(same[1])
    for segment in chinese.model.segments:
        assert re.search("[一-鿿]", segment.name)
        assert re.search("[一-鿿]", segment.action)


def test_errors_and_the_terminal_speak_chinese(cli):
    assert "文件" in cli("fit", "rfm", "nowhere.csv", "--lang", "zh").stderr
    assert "模拟数据" in cli("demo", "rfm", "--rows", 2_000, "--lang", "zh", "-o", "run").stdout
    assert "没有" in cli("explain", "run", "nobody").stderr
    assert "文件或文件夹不存在" in cli("sql", "nowhere", "--lang", "zh").stderr


def test_grades_in_a_users_own_words_are_not_translated():
    """Here "good" is second best, so 优 would be wrong."""
    records = simulated("cargo-agents", 4_000)
    records["label"] = records["label"].replace({"good": "excellent", "medium": "good"})
    model = segmentry.fit("cargo-agents", records, lang="zh").model
    assert list(model.names.values()) == ["excellent", "good", "poor"]
