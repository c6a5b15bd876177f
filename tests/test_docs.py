import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from railsense.messages import topics
from railsense.recordings.results import TABLES

ROOT = Path(__file__).resolve().parents[1]


def test_the_parameter_page_is_current():
    made = subprocess.run([sys.executable, ROOT / "scripts/parameter_docs.py"], capture_output=True, check=True).stdout
    assert made == (ROOT / "docs/parameters.md").read_bytes(), "python scripts/parameter_docs.py > docs/parameters.md"


def test_every_topic_and_result_column_is_documented():
    page = (ROOT / "docs/ros.md").read_text()
    for topic in topics.ALL:
        assert f"| `{topic.name}` | `{topic.message.replace('/msg', '')}` |" in page
    words = set(re.findall(r"\w+", (ROOT / "docs/recordings.md").read_text()))
    assert {name for table in TABLES for name in table.header.split(",")} <= words


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), (page.name, link)


def test_the_readmes_commands_run(railsense, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"^railsense (.*)", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert len(commands) >= 10
    for words in commands:
        outcome = railsense(*shlex.split(words, comments=True))
        assert outcome.status == 0, (words, outcome)
    assert all((tmp_path / "out" / name / "report.html").exists() for name in ("run", "map", "survey"))


def test_links_to_headings_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for name, anchor in re.findall(r"\]\(([\w./-]*)#([^)]+)\)", page.read_text()):
            headings = re.findall(r"^#+ (.*)", (page.parent / name if name else page).read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (
                page,
                anchor,
            )
