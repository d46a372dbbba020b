def test_a_renamed_import_leads_to_the_original(check):
    check("""
        #- shop/tax.py
        def vat(amount): ...
        #- shop/cart.py
        from .tax import vat as add_tax
        from shop import tax as t
        import shop.tax
        def total(amount):
            add_tax(amount)  # -> shop/tax.py::vat exact
            t.vat(amount)  # -> shop/tax.py::vat exact
            shop.tax.vat(amount)  # -> shop/tax.py::vat exact
    """)


def test_a_shared_name_is_not_evidence(check):
    check("""
        #- basin.py
        class Basin:
            def flush(self): ...
        def join(): ...
        #- pump.py
        import os, sys
        def drain(pipe):
            pipe.flush()  # -> possible flush
            sys.stdout.flush()  # -> nothing
            os.path.join()  # -> nothing
            ", ".join([])  # -> nothing
            join()  # -> possible join
    """)


def test_attributes_and_parameters_are_followed_to_their_class(check):
    check("""
        #- shop.py
        from typing import Optional
        class Door:
            def open(self): ...
        def make() -> "Door": ...
        class Shop:
            def __init__(self):
                self.door = Door()  # -> shop.py::Door exact
            @property
            def back(self):
                return self.door
            def open(self, spare: Optional[Door], other: Door | None, many: list[Door]):
                self.door.open()  # -> shop.py::Door.open inferred
                self.back.open()  # -> shop.py::Door.open inferred
                spare.open()  # -> shop.py::Door.open exact
                other.open()  # -> shop.py::Door.open exact
                many.open()  # -> nothing
                make().open()  # -> shop.py::make exact, shop.py::Door.open inferred
                self.open()  # -> shop.py::Shop.open exact
    """)


def test_members_are_found_through_the_bases_in_order(check):
    check("""
        #- base.py
        class Root:
            def save(self): ...
            def load(self): ...
        class Left(Root): ...  # -> base.py::Root exact
        class Right(Root):
            def save(self): ...
        #- model.py
        import base
        class Model(base.Left, base.Right):  # -> base.py::Left exact, base.py::Right exact
            def load(self):
                super().load()  # -> base.py::Root.load exact
                self.save()  # -> base.py::Right.save exact
            @classmethod
            def make(cls):
                return cls()  # -> model.py::Model exact
            @staticmethod
            def plain(thing):
                thing.save()  # -> possible save
    """)


def test_local_names_hide_outer_ones(check):
    check("""
        #- a.py
        def run(): ...
        def parameter(run):
            run()  # -> possible run
        def loop(jobs):
            for run in jobs:
                run()  # -> possible run
        def comprehension(jobs):
            [run() for run in jobs]  # -> possible run
            run()  # -> a.py::run exact
        def context():
            with open() as run:
                run()  # -> possible run
        def nested():
            def run(): ...
            run()  # -> a.py::nested.run exact
        class Job:
            def run(self): ...
            def start(self):
                run()  # -> a.py::run exact
    """)


def test_re_exports_and_star_imports_in_a_src_layout(check):
    check("""
        #- src/farm/__init__.py
        from .barn import *
        from . import field
        #- src/farm/barn.py
        __all__ = ["fill"]
        def fill(): ...
        def hidden(): ...
        #- src/farm/field.py
        def sow(): ...
        #- tests/test_farm.py
        from farm import *
        import farm
        fill()  # -> src/farm/barn.py::fill exact
        hidden()  # -> possible hidden
        farm.field.sow()  # -> src/farm/field.py::sow exact
    """)


def test_a_module_inside_a_package_does_not_hide_the_standard_library(check):
    check("""
        #- app/__init__.py
        #- app/json.py
        def dumps(): ...
        #- app/views.py
        import json
        json.dumps()  # -> nothing
    """)


def test_rival_definitions_are_a_tie(check):
    check("""
        #- fast.py
        def parse(): ...
        #- slow.py
        def parse(): ...
        #- main.py
        try:
            from fast import parse
        except ImportError:
            from slow import parse
        parse()  # -> fast.py::parse ambiguous, slow.py::parse ambiguous
    """)


def test_cycles_of_imports_bases_and_assignments_end(check):
    check("""
        #- a.py
        from b import *
        from b import loop, B
        class A(B):
            def go(self):
                self.gone()  # -> possible gone
        x = y
        y = x
        x.spin()  # -> possible spin
        loop()  # -> possible loop
        #- b.py
        from a import *
        from a import loop, A
        class B(A): ...
    """)


def test_decorators_and_module_variables_are_used(check):
    check("""
        #- registry.py
        class Registry:
            def add(self, f): ...
        registry = Registry()
        #- jobs.py
        from registry import registry
        @registry.add  # -> uses registry.py::Registry.add inferred, uses registry.py::registry exact
        def job(): ...
    """)


def test_namesakes_are_separate_nodes_and_overloads_are_one(repo):
    nodes = repo.write("""
        #- a/sum.py
        class A:
            @property
            def tally(self): ...
            @tally.setter
            def tally(self, value): ...
        class B:
            def tally(self): ...
        #- b/sum.py
        def tally(): ...
        #- a/sum.ts
        export function tally(a: string): void;
        export function tally(a: any) {}
    """).nodes()
    assert {key: (n["line_start"], n["line_end"]) for key, n in nodes.items() if n["name"] == "tally"} == {
        "file::a/sum.py::fn::A.tally": (2, 5),
        "file::a/sum.py::fn::B.tally": (7, 7),
        "file::b/sum.py::fn::tally": (1, 1),
        "file::a/sum.ts::fn::tally": (1, 2),
    }


def test_a_script_is_known_by_its_first_line(repo):
    repo.write({"bin/deploy": "#!/usr/bin/env python3\ndef ship(): ...\n"})
    assert "file::bin/deploy::fn::ship" in repo.nodes()
    assert repo.read(lambda snapshot: snapshot.files_by_path["bin/deploy"].role) == "source"


def test_a_stub_or_a_wrapper_does_not_capture_a_library_s_name(check):
    check("""
        #- tests/stubs/requests/__init__.py
        def get(): ...
        #- libs/core/pyproject.toml
        #- libs/core/src/core/__init__.py
        def boot(): ...
        #- app/stripe.py
        import core, requests, stripe
        def charge():
            stripe.charge()  # -> nothing
            requests.get()  # -> possible get
            core.boot()  # -> libs/core/src/core/__init__.py::boot exact
    """)


def test_a_name_that_may_mean_something_else_is_never_exact(check):
    check("""
        #- conf.py
        def get(): ...
        def fast(): ...
        class A:
            def start(self): ...
        class B:
            def start(self): ...
        #- main.py
        import conf, threading
        from conf import A, B
        try:
            from ujson import fast
        except ImportError:
            from conf import fast
        conf = conf.load()
        conf.get()  # -> possible get
        fast()  # -> conf.py::fast inferred
        class Worker(threading.Thread, A):
            def go(self):
                self.start()  # -> conf.py::A.start inferred
        def outer():
            y = A()
            def inner():
                nonlocal y
                y = B()
            y.start()  # -> conf.py::A.start ambiguous, conf.py::B.start ambiguous
    """)


DOORS = """
        #- doors.py
        class Door:
            def open(self): ...
            @property
            def width(self): ...
        class Gate:
            def open(self): ...
            def lift(self): ...
        def knock(): ...
        LIMIT = 3
"""


def test_objects_are_followed_through_containers_and_generics(check):
    check(
        DOORS
        + """
        #- use.py
        import typing as t
        from contextlib import contextmanager
        from doors import Door, Gate
        T = t.TypeVar("T")
        class Box(t.Generic[T]):
            def take(self) -> T: ...
        class DoorBox(Box[Door]): ...
        def pair() -> "tuple[Door, Gate]": ...
        @contextmanager
        def borrowed():
            yield Gate()
        def run(many: list[Door], named: t.Dict[str, Gate], box: Box[Gate], full: DoorBox,
                make: t.Callable[[], Door], x):
            for door in sorted(many):
                door.open()  # -> doors.py::Door.open inferred
            named["a"].open()  # -> doors.py::Gate.open inferred
            for _, gate in named.items():
                gate.open()  # -> doors.py::Gate.open inferred
            box.take().open()  # -> use.py::Box.take exact, doors.py::Gate.open inferred
            full.take().open()  # -> use.py::Box.take exact, doors.py::Door.open inferred
            first, second = pair()
            second.open()  # -> doors.py::Gate.open inferred
            with borrowed() as lent:
                lent.open()  # -> doors.py::Gate.open inferred
            made = make()
            made.open()  # -> doors.py::Door.open inferred
            t.cast(Door, x).open()  # -> doors.py::Door.open exact
            [each for each in many][0].open()  # -> doors.py::Door.open inferred
            many.append(x)  # -> nothing
    """
    )


def test_a_variable_means_what_it_was_last_given_or_shown_to_be(check):
    check(
        DOORS
        + """
        #- use.py
        from doors import Door, Gate
        def run(given, flag):
            x = Door()
            x.open()  # -> doors.py::Door.open inferred
            x = Gate()
            x.open()  # -> doors.py::Gate.open inferred
            if flag:
                x = Door()
                x.open()  # -> doors.py::Door.open inferred
            x.open()  # -> doors.py::Door.open ambiguous, doors.py::Gate.open ambiguous
            x.lift()  # -> doors.py::Gate.lift inferred
            x = given
            x.open()  # -> possible open
            if isinstance(given, Door):
                given.open()  # -> doors.py::Door.open exact
            given.open()  # -> possible open
            (given or Gate()).open()  # -> doors.py::Gate exact, doors.py::Gate.open inferred, possible open
    """
    )


def test_values_annotations_and_properties_are_uses(check):
    check(
        DOORS
        + """
        #- use.py
        import doors
        from doors import Door, knock, LIMIT
        def run(door: Door,  # -> uses doors.py::Door exact
                gate: "doors.Gate", other):  # -> uses doors.py::Gate exact
            map(knock, [])  # -> uses doors.py::knock exact
            print(key=door.open)  # -> uses doors.py::Door.open exact
            if door.width > LIMIT: ...  # -> uses doors.py::Door.width exact, uses doors.py::LIMIT exact
            print(other.width)  # -> uses nothing, possible width
            print(door)  # -> uses nothing
        def shadowed(knock):
            print(knock)  # -> uses nothing
        class House:
            door_class = Door
            def build(self):
                self.door_class()  # -> uses doors.py::Door inferred
                rap = knock
                rap()  # -> doors.py::knock inferred
    """
    )


def test_overrides_fluent_methods_and_decorated_objects(check):
    check("""
        #- a.py
        class Base:
            def __init__(self): ...
            def again(self):
                return self
            def go(self): ...
        class Group:
            def command(self): ...
        def group(function) -> Group: ...
        #- b.py
        from a import Base, group
        class Derived(Base):
            def __init__(self): ...  # -> overrides nothing
            def go(self): ...  # -> overrides a.py::Base.go exact
        def run(d: Derived):
            d.again().go()  # -> a.py::Base.again exact, b.py::Derived.go inferred
        @group
        def cli(): ...
        cli.command()  # -> a.py::Group.command exact
    """)


FIXTURES = (
    DOORS
    + """
        #- tests/conftest.py
        import pytest
        from doors import Door, Gate
        @pytest.fixture
        def door():
            yield Door()
        def gate():
            return Gate()
        #- tests/unit/test_it.py
        def test_it(door, gate):
            door.open()  # -> doors.py::Door.open inferred
            gate.open()  # -> possible open
        def helper(door):
            door.open()  # -> possible open
    """
)


def test_a_fixture_gives_a_test_its_parameter(check):
    check(FIXTURES)


def test_fixtures_stay_current(churn):
    churn(FIXTURES)


def test_a_class_attribute_that_repeats_an_outer_name_means_that_one(check):
    check("""
        #- door.py
        class Door:
            def open(self): ...
        #- shop.py
        from door import Door
        class Shop:
            Door = Door
            def enter(self):
                self.Door.open(None)  # -> door.py::Door.open inferred
    """)
