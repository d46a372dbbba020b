"""In every language: `vat` is called by `total`, which a test calls, and `Till` is constructed by `total`."""

import pytest

from tests.support import split_files

PROJECTS = {
    "go": """
        #- go.mod
        module example.com/shop
        #- tax/tax.go
        package tax
        type Till struct{}
        // Vat is a tax.
        func (t Till) Vat() string { return "Vat" }
        #- cart/cart.go
        package cart
        import "example.com/shop/tax"
        func Total(till tax.Till) string { return till.Vat() }
        #- cart/cart_test.go
        package cart
        import ("testing"; "example.com/shop/tax")
        func TestSums(t *testing.T) { Total(tax.Till{}) }
    """,
    "rust": """
        #- Cargo.toml
        [package]
        name = "shop"
        #- src/tax.rs
        // vat is a tax.
        pub fn vat() -> &'static str { "vat" }
        #- src/lib.rs
        mod tax;
        pub fn total() { tax::vat(); }
        #[cfg(test)]
        mod tests {
            #[test]
            fn sums() { super::total() }
        }
    """,
    "java": """
        #- src/main/java/shop/Till.java
        package shop;
        public class Till {
            Till() {}
            // vat is a tax.
            String vat() { return "vat"; }
        }
        #- pom.xml
        <project/>
        #- src/main/java/shop/Cart.java
        package shop;
        class Cart { static void total(Till till) { till.vat(); new Till(); } }
        #- src/test/java/shop/CartTest.java
        package shop;
        class CartTest {
            @Test void sums() { Cart.total(null); }
        }
    """,
    "kotlin": """
        #- src/main/kotlin/Tax.kt
        package shop
        // vat is a tax.
        fun vat() = "vat"
        #- build.gradle.kts
        #- src/main/kotlin/Cart.kt
        package shop
        fun total() = "${vat()}"
        #- src/test/kotlin/CartTest.kt
        package shop
        class CartTest {
            @Test
            fun sums() { total() }
        }
    """,
    "scala": """
        #- src/main/scala/Tax.scala
        package shop
        // vat is a tax.
        object Tax { def vat(): String = "vat" }
        #- build.sbt
        #- src/main/scala/Cart.scala
        package shop
        object Cart { def total(): String = Tax.vat() }
        #- src/test/scala/CartSuite.scala
        package shop
        class CartSuite extends munit.FunSuite {
          test("sums") { Cart.total() }
        }
    """,
    "csharp": """
        #- Shop/Till.cs
        namespace Shop;
        public class Till {
            public Till() {}
            // Vat is a tax.
            public string Vat() => "Vat";
        }
        #- Shop/Cart.cs
        namespace Shop;
        public class Cart { public static string Total(Till till) { new Till(); return $"{till.Vat()}"; } }
        #- Shop.Tests/CartTests.cs
        namespace Shop;
        public class CartTests {
            [Fact] public void Sums() { Cart.Total(null); }
        }
    """,
    "swift": """
        #- Sources/Shop/Tax.swift
        class Till {
            init() {}
        }
        // vat is a tax.
        func vat() -> String { return "vat" }
        #- Package.swift
        #- Sources/Shop/Cart.swift
        func total() { print("\\(vat())", Till()) }
        #- Tests/ShopTests/CartTests.swift
        @testable import Shop
        class CartTests: XCTestCase {
            func testSums() { total() }
        }
    """,
    "php": """
        #- src/Till.php
        <?php namespace Shop;
        class Till {
            function __construct() {}
            // vat is a tax.
            function vat() { return "vat"; }
        }
        #- src/Cart.php
        <?php namespace Shop;
        class Cart { static function total(Till $till) { $till->vat(); new Till(); } }
        #- tests/CartTest.php
        <?php namespace Shop;
        class CartTest extends TestCase {
            function testSums() { Cart::total(null); }
        }
    """,
    "ruby": """
        #- lib/till.rb
        class Till
          def initialize; end
          # vat is a tax.
          def self.vat; "vat"; end
        end
        #- lib/cart.rb
        require_relative "till"
        class Cart
          def self.total; "#{Till.vat}"; Till.new; end
        end
        #- spec/cart_spec.rb
        require_relative "../lib/cart"
        describe "a cart" do
          it("sums") { Cart.total }
        end
    """,
    "cpp": """
        #- src/tax.hpp
        struct Till { Till() {} };
        // vat is a tax.
        inline const char *vat() { return "vat"; }
        #- CMakeLists.txt
        #- src/cart.hpp
        #include "tax.hpp"
        inline void total() { vat(); new Till(); }
        #- tests/cart_test.cc
        #include "../src/cart.hpp"
        TEST(Cart, Sums) { total(); }
    """,
}
CONSTRUCTORS = {
    "java": "Till",
    "csharp": "Till",
    "cpp": "Till",
    "swift": "init",
    "php": "__construct",
    "ruby": "initialize",
}


def direct(reply):
    return [
        row["label"].rpartition(".")[2].lower()
        for row in reply["blast_radius"]
        if row["hop_distance"] == 1 and "label" in row
    ]


@pytest.mark.parametrize("language", PROJECTS)
def test_impact_and_review(repo, language):
    files = split_files(PROJECTS[language])
    name = "Vat" if language in ("go", "csharp") else "vat"
    reply = repo.write(files).commit().call("impact", node_id=name)
    assert (direct(reply), reply["completeness"]) == (["total"], "exact")
    assert reply["hits"] == {
        "name": name,
        "total": 4,
        "definition": 1,
        "resolved": 1,
        "other_symbol": 0,
        "possible": 0,
        "mention": 2,
    }
    (test,) = reply["tests"]
    assert (test["name"].lower().endswith("sums"), test["evidence"], bool(test["command"])) == (
        True,
        "indirect",
        True,
    )
    if language in CONSTRUCTORS:
        assert "total" in direct(repo.call("impact", node_id=f"Till.{CONSTRUCTORS[language]}"))
        assert repo.call("impact", node_id="Till")["source"].endswith("::Till")
    home = reply["source"].split("::")[1]
    review = repo.write({home: files[home].replace(name, "Levy")}).call("review_changes")
    assert [(row["name"], row["resolution"]) for row in review["dangling"]] == [(name, "exact")]


def test_a_language_of_which_only_definitions_are_read_is_never_exact(repo):
    reply = repo.write({"tax.lua": "function vat() end\n-- vat\nvat()\n"}).call("impact", node_id="vat")
    assert (reply["completeness"], reply["possible_callers"]) == (
        "lower_bound",
        [{"file_path": "tax.lua", "line": 3, "text": "vat()"}],
    )


def test_a_type_has_the_users_of_methods_that_another_file_adds(repo):
    repo.write("""
        #- shop/till.go
        package shop
        type Till struct{}
        func open() *Till { return nil }
        #- shop/ring.go
        package shop
        func (t *Till) Ring() {}
        #- shop/sell.go
        package shop
        func sell() { open().Ring() }
    """)
    assert "sell" in direct(repo.call("impact", node_id="Till"))


def test_a_constructor_that_is_defined_apart_from_its_class_has_its_callers(repo):
    repo.write("""
        #- till.hpp
        struct Till { Till(); };
        #- till.cpp
        #include "till.hpp"
        Till::Till() {}
        #- main.cpp
        #include "till.hpp"
        void declares() { Till till; }
        void makes() { new Till(); }
    """)
    assert set(direct(repo.call("impact", node_id="Till.Till"))) >= {"declares", "makes"}
