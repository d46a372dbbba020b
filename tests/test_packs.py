import re
import shlex
import shutil
from pathlib import Path

import pytest

import agent_packs
import m1nd_runtime
from m1nd_runtime.tools import all_tools

TOOLS = {tool.name: tool for tool in all_tools()}


def shown(name, language):
    blocks = re.findall(rf"```{language}\n(.*?)```", agent_packs.read(name), re.DOTALL)
    return [line.strip() for block in blocks for line in block.strip().split("\n")]


@pytest.mark.parametrize("name", [name for name in agent_packs.REQUIRED_FILES if name != agent_packs.RULE])
def test_every_call_and_command_that_a_pack_shows_works(shop, m1nd, monkeypatch, name):
    monkeypatch.chdir(shop.commit().root)
    calls, commands = shown(name, "m1nd"), shown(name, "sh")
    assert (
        2 * len(re.findall("```(?:m1nd|sh)\n", agent_packs.read(name)))
        == agent_packs.read(name).count("```")
        > 0
    )
    mission = ""
    for line in calls:
        tool, _, arguments = line.partition(" ")
        reply = m1nd("call", tool, arguments.replace("<mission_id>", mission)).json
        assert reply.get("ok", True), line
        assert tool == "refactor_plan" or not reply.get("candidates"), line
        mission = reply.get("mission_id", mission)
    for line in commands:
        program, *arguments = shlex.split(line)
        ran = m1nd(*arguments)
        assert (program, ran.code, ran.err) == ("m1nd", 0, ""), line


def test_every_name_in_a_pack_is_a_tool_or_a_word_of_the_engine_s():
    source = "".join(file.read_text() for file in Path(m1nd_runtime.__file__).parent.rglob("*.py"))
    fields_and_values = set(re.findall(r'(?m)^ +(\w+): |"(\w+)"', source))
    known = {
        *TOOLS,
        *(word for pair in fields_and_values for word in pair),
        "bug",
        "honesty",
        "friction",
        "win",
    }
    for name in agent_packs.REQUIRED_FILES:
        assert set(re.findall(r"`([a-z]\w*)`", agent_packs.read(name))) <= known, name
    families = agent_packs.read("m1nd-operator/references/tool-families.md")
    assert set(re.findall(r"`(\w+)`", "".join(re.findall(r"(?m)^\|.*", families)))) <= set(TOOLS)


def test_the_rule_is_short_and_its_command_works(shop, m1nd, monkeypatch):
    rule = agent_packs.read(agent_packs.RULE)
    assert len(list(filter(None, rule.split("\n")))) <= 10
    monkeypatch.chdir(shop.root)
    [command] = re.findall(r"`m1nd (.+?)`", rule)
    assert m1nd(*shlex.split(command)).json["binding"]["ok"]


@pytest.mark.parametrize("command", ["pack-check", "pack-routing-check"])
def test_the_shipped_packs_pass(m1nd, command):
    assert m1nd(command, "--json").json["ok"]


@pytest.mark.parametrize(
    ("command", "file", "old", "new", "complaint"),
    [
        ("pack-check", "m1nd-operator/references/tool-families.md", None, None, "is missing"),
        ("pack-check", "m1nd-first/SKILL.md", "name: m1nd-first", "name: First", "folder's name"),
        ("pack-check", "m1nd-first/SKILL.md", "description: ", "description: a: ", "not YAML"),
        ("pack-check", "m1nd-first/SKILL.md", "north {", "south {", "south, which is no tool"),
        ("pack-check", "m1nd-operator/SKILL.md", "(references/l1ght", "(references/light", "not there"),
        ("pack-routing-check", "m1nd-first/SKILL.md", "`abstain`", "`pass`", "obey-verdicts"),
        ("pack-routing-check", "m1nd-universal-agent-pack.md", None, None, "north-first"),
    ],
)
def test_a_damaged_pack_fails(m1nd, monkeypatch, tmp_path, command, file, old, new, complaint):
    copy = shutil.copytree(agent_packs.FOLDER, tmp_path / "packs")
    monkeypatch.setattr(agent_packs, "FOLDER", copy)
    if old:
        (copy / file).write_text((copy / file).read_text().replace(old, new))
    else:
        (copy / file).unlink()
    ran = m1nd(command)
    assert (ran.code, complaint in ran.out) == (1, True)
