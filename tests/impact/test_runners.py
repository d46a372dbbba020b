"""Each runner's commands are really run where its tools can be installed. A test prints or writes its mark,
and a command must run its own test and no other."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from m1nd_runtime.impact.sources import Sources
from m1nd_runtime.languages.syntax import parse_tree
from m1nd_runtime.languages.testing import runner_of
from tests.support import need


def commands(repo, path, language):
    def find(snapshot):
        runner = runner_of(language)(Sources(snapshot))
        tests = runner.tests_in(path, parse_tree(language, (repo.root / path).read_bytes()))
        return {
            runner.SEPARATOR.join(test.names): runner.command(test)
            for test in sorted(tests, key=lambda test: test.lines.start)
        }

    return repo.read(find)


@pytest.fixture
def run_each(repo, toolchain_home, monkeypatch):
    """The tests of the file must print `ran-1`, `ran-2` and so on, in their order."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTEST_ADDOPTS", "-s -p no:cacheprovider")
    monkeypatch.setenv("RUST_TEST_NOCAPTURE", "1")
    monkeypatch.setenv("npm_config_offline", "true")

    def run(files, path, language, count):
        found = commands(repo.write(files), path, language)
        assert len(found) == count, found
        for number, command in enumerate(found.values(), 1):
            ran = subprocess.run(
                ["sh", "-c", command], cwd=repo.root, capture_output=True, text=True, timeout=300
            )
            output = ran.stdout + ran.stderr
            marks = repo.root / "marks"
            output += marks.read_text() if marks.exists() else ""
            marks.unlink(missing_ok=True)
            assert (ran.returncode, set(re.findall(r"ran-(\d)", output))) == (0, {str(number)}), (
                f"{command}\n{output}"
            )
        return list(found.values())

    return run


PYTHON_CLASSES = """
import unittest
class Shared:
    def test_add(self): print("ran-1")
class Cart(Shared, unittest.TestCase):
    def test_add_twice(self): print("ran-2")
    @unittest.skip("never")
    def test_never(self): ...
    def helper(self): ...
"""


def test_pytest(run_each):
    more = "import pytest\n@pytest.mark.parametrize('n', [1, 2])\ndef test_add(n): print('ran-3')\n"
    more += "class TestOuter:\n    class TestInner:\n        def test_add(self): print('ran-4')\n"
    run_each(
        {"my app/pytest.ini": "", "my app/-t/test_it's.py": PYTHON_CLASSES + more},
        "my app/-t/test_it's.py",
        "python",
        4,
    )


def test_unittest(run_each):
    found = run_each({"tests/test_cart.py": PYTHON_CLASSES}, "tests/test_cart.py", "python", 2)
    assert found[0] == "python -m unittest tests.test_cart.Cart.test_add"


SCRIPT = r"""
describe('a cart (small)', () => {
  it('adds', () => { console.log('ran-' + 1) })
  it("adds it's $HOME `x` twice", () => { console.log('ran-' + 2) })
  for (const n of [1, 2]) it(`holds ${n} items`, () => { console.log('ran-' + 3) })
  it.skip('never', () => {})
})
it('-1 is refused', async () => { console.log('ran-' + 4) })
"""
TABLE = "it.each([1, 2])('counts to %i', () => { console.log('ran-' + 5) })\n"


@pytest.mark.parametrize(
    ("runner", "header", "footer"),
    [("jest", "", TABLE), ("mocha", "", ""), ("vitest", "import { describe, it } from 'vitest'", TABLE)],
    ids=["jest", "mocha", "vitest"],
)
def test_javascript_runners(repo, run_each, runner, header, footer):
    (repo.root / "web").mkdir()
    (repo.root / "web/node_modules").symlink_to(Path(need(runner)).parent.parent)
    manifest = f'{{"devDependencies": {{"{runner}": "*"}}}}'
    files = {"web/package.json": manifest, "web/cart.test.js": header + SCRIPT + footer}
    run_each(files, "web/cart.test.js", "javascript", 5 if footer else 4)


def test_node(run_each):
    need("node")
    run_each(
        {"cart.test.mjs": f"import {{ describe, it }} from 'node:test'{SCRIPT}"},
        "cart.test.mjs",
        "javascript",
        4,
    )


def test_go(run_each):
    need("go")
    run_each(
        """
        #- svc/go.mod
        module shop
        #- svc/cart/cart_test.go
        package cart
        import ("os"; "testing")
        func mark(text string) { os.WriteFile("../../marks", []byte(text), 0o644) }
        func TestMain(m *testing.M) { os.Exit(m.Run()) }
        func TestAdd(t *testing.T) { mark("ran-1") }
        func TestAddTwice(t *testing.T) { mark("ran-2") }
        func Testify() {}
    """,
        "svc/cart/cart_test.go",
        "go",
        2,
    )


CRATE = """
#- till/Cargo.toml
[package]
name = "till"
version = "0.1.0"
#- till/src/lib.rs
mod cart;
#- till/src/cart/mod.rs
#[cfg(test)]
mod tests {
    #[test]
    fn add() { println!("ran-{}", 1) }
    #[test]
    // Slow.
    fn add_twice() { println!("ran-{}", 2) }
    #[test] #[ignore]
    fn never() {}
}
#- till/tests/whole.rs
#[test]
fn add() { println!("ran-{}", 1) }
"""


def test_cargo(run_each):
    need("cargo")
    run_each(CRATE, "till/src/cart/mod.rs", "rust", 2)
    run_each({}, "till/tests/whole.rs", "rust", 1)


def test_phpunit(run_each):
    need("phpunit")
    run_each(
        {
            "tests/CartTest.php": r"""<?php
        class CartTest extends \PHPUnit\Framework\TestCase {
            public function testAdd() { echo "ran-1"; $this->assertTrue(true); }
            /** @dataProvider sizes */
            public function testAddTwice($n) { echo "ran-2"; $this->assertTrue(true); }
            /** @test */
            public function empties() { echo "ran-3"; $this->assertTrue(true); }
            public static function sizes() { return [[1], [2]]; }
        }"""
        },
        "tests/CartTest.php",
        "php",
        3,
    )


def test_rspec_and_minitest(run_each):
    need("rspec")
    run_each(
        """
        #- spec/cart_spec.rb
        RSpec.describe "a cart" do
          it("adds") { puts "ran-1" }
          context "when full" do
            it { puts "ran-2" }
          end
        end
        #- test/cart_test.rb
        require "minitest/autorun"
        class CartTest < Minitest::Test
          def test_add; puts "ran-1"; end
          def test_add_twice; puts "ran-2"; end
        end
        describe "a till" do
          it("rings (once)") { puts "ran-3" }
        end
    """,
        "spec/cart_spec.rb",
        "ruby",
        2,
    )
    run_each({}, "test/cart_test.rb", "ruby", 3)


@pytest.mark.parametrize(
    "registration", ["gtest_discover_tests(checks)", "add_test(NAME all COMMAND checks)"]
)
def test_ctest_with_googletest(run_each, registration):
    need("cmake")
    if not os.path.exists("/usr/include/gtest/gtest.h"):
        pytest.skip("GoogleTest is not installed")
    run_each(
        f"""
        #- CMakeLists.txt
        cmake_minimum_required(VERSION 3.20)
        project(shop CXX)
        enable_testing()
        include(GoogleTest)
        add_executable(checks tests/cart_test.cc)
        target_link_libraries(checks gtest_main gtest pthread)
        {registration}
        #- tests/cart_test.cc
        #include <fstream>
        #include <gtest/gtest.h>
        TEST(Cart, Add) {{ std::ofstream("../marks", std::ios::app) << "ran-1"; }}
        TEST(Cart, AddTwice) {{
          std::ofstream("../marks", std::ios::app) << "ran-2";
        }}
        TEST(Cart, DISABLED_Never) {{}}
    """,
        "tests/cart_test.cc",
        "cpp",
        2,
    )


JUNIT = """package shop;
class CartTest {
    @Test void adds() {}
    @Test @Disabled void never() {}
    @Nested class Full { @ParameterizedTest void refuses(int n) {} }
}"""
KOTLIN = """package shop
class CartTest {
    @Test
    fun `adds two`() {
    }
}
"""
SCALA = """package shop
import org.scalatest._
class CartSpec extends AnyFlatSpec {
  "A cart" should "add" in { f() }
  test("empties") { g() }
}"""
CSHARP = """namespace Shop.Tests;
public class CartTests {
    [Fact] public void Adds() {}
    [Fact(Skip = "no")] public void Never() {}
    [TestCase(1)] public void Holds(int n) {}
}"""
SWIFT = "class CartTests: XCTestCase {\n  func testAdd() {}\n  func helper() {}\n}\n@Test func empties() {}\n"
MAVEN = "./mvnw test -pl core -am -Dsurefire.failIfNoSpecifiedTests=false "
DOTNET = "dotnet test T/T.csproj --filter "


@pytest.mark.parametrize(
    ("language", "files", "expected"),
    [
        (
            "python",
            {"site/shop/tests.py": PYTHON_CLASSES, "site/manage.py": ""},
            [
                f"(cd site && python manage.py test shop.tests.Cart.{name})"
                for name in ("test_add", "test_add_twice")
            ],
        ),
        (
            "python",
            {
                "tests/shop/tests.py": PYTHON_CLASSES,
                "tests/runtests.py": "import django",
                "django/test/runner.py": "class DiscoverRunner: ...",
            },
            [f"python tests/runtests.py shop.tests.Cart.{name}" for name in ("test_add", "test_add_twice")],
        ),
        (
            "java",
            {
                "core/src/test/java/shop/CartTest.java": JUNIT,
                "core/pom.xml": "",
                "pom.xml": "<module>",
                "mvnw": "",
            },
            [f"{MAVEN}'-Dtest=shop.CartTest#adds'", f"{MAVEN}'-Dtest=shop.CartTest$Full#refuses'"],
        ),
        (
            "kotlin",
            {"core/src/test/kotlin/CartTest.kt": KOTLIN, "settings.gradle.kts": "", "gradlew": ""},
            ["./gradlew -p core test --tests 'shop.CartTest.adds two'"],
        ),
        (
            "scala",
            {"src/test/scala/CartSpec.scala": SCALA, "build.sbt": ""},
            [f"""sbt 'testOnly shop.CartSpec -- -z "{name}"'""" for name in ("add", "empties")],
        ),
        (
            "csharp",
            {"T/CartTests.cs": CSHARP, "T/T.csproj": ""},
            [
                f"{DOTNET}FullyQualifiedName=Shop.Tests.CartTests.Adds",
                f"{DOTNET}'FullyQualifiedName~Shop.Tests.CartTests.Holds'",
            ],
        ),
        (
            "swift",
            {"Tests/CartTests.swift": SWIFT, "Package.swift": ""},
            [r"swift test --filter '\.CartTests/testAdd\b'", r"swift test --filter '\.empties\b'"],
        ),
        ("c", {"tests/cart.c": "int main(void) { return 0; }", "Makefile": "check: all"}, ["make check"]),
        ("javascript", {"a.test.js": "it('adds', () => {})"}, [None]),
        ("go", {"a_plan9_test.go": "package a\nfunc TestAdd() {}"}, [None]),
        ("go", {"a_test.go": "//go:build ignore\n\npackage a\nfunc TestAdd() {}"}, [None]),
        ("go", {"a_test.go": "//go:build a &&\n\npackage a\nfunc TestAdd() {}"}, [None]),
        (
            "go",
            {"a_test.go": "//go:build race\n\npackage a\nfunc TestAdd() {}"},
            ["go test -race . -run '^TestAdd$'"],
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_commands_that_are_not_run_here(repo, language, files, expected):
    assert list(commands(repo.write(files), next(iter(files)), language).values()) == expected


GO_TEST = """package cart
import ("os"; "testing")
func TestAdd(t *testing.T) { os.WriteFile("marks", []byte("ran-1"), 0o644) }
"""


@pytest.mark.parametrize(
    ("header", "start"),
    [
        ("//go:build a && !b", "go test -tags=a ."),
        ("// Ours.\r\n\r\n//go:build (a || b) && !(a && c) && c && go1.18\r", "go test -tags=b,c ."),
        ("//go:build !b", "go test ."),
        ("//go:build windows || (unix && e2e)", "go test -tags=e2e ."),
        ("//go:build !cgo && !race", "CGO_ENABLED=0 go test ."),
        ("// +build a,!b plan9\n// +build c", "go test -tags=a,c ."),
        ("/*\npackage of ours\n*/\n\n//go:build a", "go test -tags=a ."),
    ],
)
def test_go_build_constraints(run_each, header, start):
    need("go")
    files = {"go.mod": "module shop\n", "cart_test.go": f"{header}\n\n{GO_TEST}"}
    assert run_each(files, "cart_test.go", "go", 1)[0].startswith(start)


@pytest.mark.parametrize("name", ["pytest.toml", ".pytest.toml"])
def test_pytest_toml(repo, run_each, name):
    settings = '[pytest]\npython_files = ["check_*.py"]\n'
    run_each({f"app/{name}": settings, "app/check_cart.py": PYTHON_CLASSES}, "app/check_cart.py", "python", 2)


def test_a_system_with_only_python3(repo, run_each, tmp_path, monkeypatch):
    (programs := tmp_path / "bin").mkdir()
    for name, program in {"python3": sys.executable, "sh": need("sh"), "git": need("git")}.items():
        (programs / name).symlink_to(program)
    monkeypatch.setenv("PATH", str(programs))
    run_each({"tests/test_cart.py": PYTHON_CLASSES, "pyproject.toml": ""}, "tests/test_cart.py", "python", 2)
    assert "python3 -m unittest discover" in str(repo.call("audit"))


ANDROID = "plugins { alias(libs.plugins.android.application) }\n"
KOTLIN_FLAVORS = """android {
    flavorDimensions += listOf("tier", "store")
    productFlavors {
        // create("old") { dimension = "tier" }
        create("play") { dimension = "store"; ndk { abiFilters += "x86" } }
        create("free") { dimension = "tier" }
        create("freePlus") { dimension = "tier" }
    }
    buildTypes { release { } }
}"""
GROOVY_FLAVORS = (
    "android {\n flavorDimensions 'tier'\n productFlavors {\n demo {\n }\n full { dimension 'tier' }\n }\n}"
)
ON_DEVICE = "'-Pandroid.testInstrumentationRunnerArguments.class=shop.CartTest#adds'"


@pytest.mark.parametrize(
    ("script", "source_set", "task"),
    [
        (ANDROID, "test", "testDebugUnitTest"),
        ("apply plugin: 'com.android.library'", "testRelease", "testReleaseUnitTest"),
        (ANDROID, "androidTest", "connectedDebugAndroidTest"),
        (KOTLIN_FLAVORS, "test", "testFreePlayDebugUnitTest"),
        (KOTLIN_FLAVORS, "testFreePlus", "testFreePlusPlayDebugUnitTest"),
        (GROOVY_FLAVORS, "test", "testDemoDebugUnitTest"),
        (GROOVY_FLAVORS, "androidTestFull", "connectedFullDebugAndroidTest"),
        (ANDROID + "kotlin { androidTarget() }", "commonTest", "testDebugUnitTest"),
        (ANDROID + "kotlin { jvm() }", "commonTest", "jvmTest"),
        ("", "androidUnitTest", "testDebugUnitTest"),
        ("", "androidHostTest", "testAndroidHostTest"),
        ("plugins { id('com.android.library') apply false }\n// android {", "test", "test"),
    ],
)
def test_android_tasks(repo, script, source_set, task):
    path = f"app/src/{source_set}/java/shop/CartTest.java"
    repo.write({path: JUNIT, "app/build.gradle.kts": script, "settings.gradle": "", "gradlew": ""})
    selection = ON_DEVICE if task.startswith("connected") else "--tests shop.CartTest.adds"
    assert commands(repo, path, "java")["CartTest.adds"] == f"./gradlew -p app {task} {selection}"


PLATFORM = '{\n  // Ours.\n  "test": { "runner": "Microsoft.Testing.Platform" }\n}'
TUNIT, XUNIT3 = (f'<PackageReference Include="{name}" />' for name in ("TUnit", "xunit.v3"))
BY_NODE = "--treenode-filter '/*/Shop.Tests/CartTests/Adds'"
BY_NAME = "--filter FullyQualifiedName=Shop.Tests.CartTests.Adds"
TEST, RUN = "dotnet test --project src/T/T.csproj", "dotnet run --project src/T/T.csproj"


@pytest.mark.parametrize(
    ("project", "files", "expected"),
    [
        ("", {"global.json": PLATFORM}, f"{TEST} {BY_NAME}"),
        ("", {"src/global.json": PLATFORM}, f"(cd src && dotnet test --project T/T.csproj {BY_NAME})"),
        (TUNIT, {"global.json": PLATFORM}, f"{TEST} {BY_NODE}"),
        (XUNIT3, {"global.json": PLATFORM}, f"{TEST} --filter-method Shop.Tests.CartTests.Adds"),
        ("", {"Directory.Build.props": TUNIT}, f"{RUN} -- {BY_NODE}"),
        (
            f"{TUNIT}<TargetFrameworks>net8.0;net9.0</TargetFrameworks>",
            {},
            f"{RUN} --framework net8.0 -- {BY_NODE}",
        ),
        ('<Project Sdk="MSTest.Sdk/3.8.3">', {}, f"{RUN} -- {BY_NAME}"),
        (XUNIT3, {}, f"{RUN} -- -method Shop.Tests.CartTests.Adds"),
        (
            f'{XUNIT3}<PackageReference Include="xunit.runner.visualstudio" />',
            {},
            f"dotnet test src/T/T.csproj {BY_NAME}",
        ),
        (f"<!-- {TUNIT} -->", {"global.json": '{"sdk": {}}'}, f"dotnet test src/T/T.csproj {BY_NAME}"),
    ],
)
def test_dotnet_platforms(repo, project, files, expected):
    repo.write({"src/T/CartTests.cs": CSHARP, "src/T/T.csproj": project, **files})
    assert commands(repo, "src/T/CartTests.cs", "csharp")["CartTests.Adds"] == expected
