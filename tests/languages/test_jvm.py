import random
import re

import pytest

from m1nd_runtime.index.extraction import extract
from m1nd_runtime.index.storage.packing import unpack
from m1nd_runtime.survey.identity import describe
from tests.support import CHECKOUT

POM = """<project xmlns="http://maven.apache.org/POM/4.0.0">
  <parent><artifactId>parent</artifactId></parent>
  <artifactId>shop</artifactId><description>Sells
    doors.</description>
</project>"""
MAIN = "class ShopMain {\n  public static void main(String[] a) {}\n}\n"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"pom.xml": POM}, "mvn test"),
        ({"settings.gradle": "rootProject.name = 'shop'\n", "gradlew": "#!/bin/sh\n"}, "./gradlew test"),
        ({"build.sbt": 'name := "shop"\n'}, "sbt test"),
    ],
)
def test_a_build_names_the_project_and_its_tests(repo, files, command):
    facts = repo.write({**files, "src/main/java/ShopMain.java": MAIN}).read(describe)
    assert (facts.name, facts.test_commands[0].command) == ("shop", command)
    assert [each.path for each in facts.entry_points] == ["src/main/java/ShopMain.java"]


def test_a_broken_pom_is_named(repo):
    facts = repo.write({"pom.xml": POM[:-3], "ShopMain.java": MAIN}).read(describe)
    assert "pom.xml is not valid XML" in facts.problems[0]


@pytest.mark.parametrize("language", ["java", "kotlin", "scala"])
def test_mangled_source_never_trips_a_reader(language):
    chance = random.Random(language)
    tests = (CHECKOUT / f"tests/languages/test_{language}.py").read_text()
    samples = [each.partition("\n")[2].partition('"""')[0] for each in re.split("#- ", tests)[1:]]
    for _ in range(200):
        mangled = chance.choice(samples)
        for _ in range(3):
            start = chance.randrange(len(mangled))
            mangled = (
                mangled[:start] + chance.choice("(){}[].,:=<>`@\n ") + mangled[start + chance.randrange(9) :]
            )
        extraction = extract(mangled, language)
        assert all(1 <= row[2] <= row[3] <= extraction.lines for row in unpack(extraction.symbols))


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("java", "class A { Object a = " + "f(x -> " * 250 + "1" + ")" * 250 + "; }"),
        ("kotlin", "val a = " + "f { " * 150 + "1" + " }" * 150),
        ("scala", "object A { val a = " + "f { x => " * 150 + "1" + " }" * 150 + " }"),
    ],
    ids=lambda value: value[:8],
)
def test_deep_nesting_is_read_and_resolved(repo, language, source):
    repo.write({f"A.{language.replace('kotlin', 'kt')}": source})
    assert repo.call("ingest")["omissions"] == []
    assert any(name.endswith("a") for name in repo.nodes())
