"""Calling every tool with arguments that are drawn from its schema: of the right shape, and awkward.

No value names a host or a place outside the folder that `Caller` is given. The repository lies three folders
deep in it, no value climbs more than two, and `~` is the temporary home.
"""

import json
import random
import re
import time
import traceback
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from m1nd_runtime.errors import M1ndError, StateError
from m1nd_runtime.limits import CHARS_PER_TOKEN, MAX_REPLY_CHARS, REPLY_CHARS
from m1nd_runtime.runtime.caller import Caller as CallFacts
from m1nd_runtime.runtime.caller import ServerFacts
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.tools import all_tools
from m1nd_runtime.tools.capping import within_cap
from m1nd_runtime.wire import to_json
from tests.faults.patience import TooSlow, cpu_limit
from tests.support import REPLY_CAP, SHOP, Repo, call_tool

CPU_SECONDS = 30
MORE_FILES = {
    "庭/süß pie.py": "from shop.tax import vat\n\ndef 焼く(n):\n    return vat(n)\n",
    "web/till.ts": "export class Till {\n  total(): number { return this.sum() }\n  sum() { return 1 }\n}\n",
    "web/logo.png": b"\x89PNG\r\n\x1a\n\0\0",
    "latin.py": b"# caf\xe9\r\ndef brew(): ...\r\n",
    "empty.py": "",
    "wide.txt": "total " * 10_000,
    "broken.py": "def total(:\n",
    "graph.json": '{"nodes": [{"id": "a", "label": "A"}], "edges": []}',
    "spans.json": '{"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "Cart.total"}]}]}]}',
    "xray.manifest.json": '{"layer_order": ["shop", "tests"]}',
}
PATHS = [
    *"shop/cart.py shop/tax.py shop/utils.py tests/test_cart.py README.md docs/totals.md".split(),
    *"shop docs . ./shop/ shop/*.py **/*.md * new/file.py notes/a.light.md loop dangling".split(),
    *MORE_FILES,
]
NODES = [
    *"Cart Cart.total vat log main total RATE 焼く Till.sum shop.tax shop/cart.py:17 shop/cart.py".split(),
    *"file::shop/tax.py file::shop/tax.py::fn::vat file::shop/cart.py::class::Cart README.md".split(),
]
WORDS = ["where are totals rounded", "tax", "cart total", "`vat` in shop/tax.py is wrong", "main", "HEAD~1"]
ODD = [
    *[
        "",
        " ",
        "\n",
        "\0",
        "a\0b",
        "shop/\0",
        "\ud800",
        "a\udcff.py",
        "\x1b[2J",
        "\u202e",
        "\ufeff",
        "a\r\nb",
    ],
    *"窑炉 🔥 İß ² ٣ e\u0301 ' \" ` % _ {} {0} %s $x".split(),
    *"( [ ) [z-a] (?P< a{2,1} a** {a,b} ! ? # : :: - -- --all".split(),
    *".. ../.. ../sibling ~ ~/x .git .git/config shop/cart.py/x shop//cart.py shop\\cart.py a. con".split(),
    *"shop/cart.py:0 shop/cart.py:-1 shop/cart.py:99999 shop/cart.py:9-2 shop/cart.py:² vat: .vat".split(),
    *"file:: file::gone.py::fn::x file::shop/tax.py::fn:: sibling::file::lib.py file_read: test_run:".split(),
    *"0 -1 1e999 nan null true [] 7d 0d".split(),
    *"0001-01-01 9999-12-31T23:59:59-23:59 2026-02-30 @{ HEAD^{ a..b".split(),
    *["NOT AND", "o'clock \"", "9" * 30, "9" * 30 + "d", "shop/cart.py:" + "9" * 30, "a" * 300, "---\n"],
]
FILLERS = ["a", "窑", "🔥", "\x01", '"', "a ", "a/", "a.", "(", "9", " ", "\n", "vat ", "a-", "`a` "]
KINDS = [
    ("mission_id", "mission"),
    ("perspective_id", "perspective"),
    ("route_id", "route"),
    ("trail_id", "trail"),
    ("lock_id", "lock"),
    ("preview_id", "preview"),
    ("alert_id", "alert"),
]
IDS = re.compile(r"m[0-9a-f]{12}|(msn|perspective|trail|lock|preview|alert)_[0-9a-f][\w-]*")
MAKES = re.compile("start|create|save|preview|remember")
ENDS = re.compile("close|release|stop|delete|forget")
JSON_KEYS = """name type event kind path file_path duration_us count parent spans resourceSpans scopeSpans
attributes key value layer_order forbid require_exists ratified dimensions namespaces route_families ranking
evidence outcome command is_error startTimeUnixNano shop/cart.py Cart.total""".split()


@dataclass(frozen=True)
class Failure:
    kind: str
    """The same for the calls that fail for one reason."""
    tool: str
    arguments: dict
    blames_the_state: bool = False

    def __repr__(self):
        shown = re.sub(r"(.{1,14}?)\1{20,}", lambda run: f"<{run[1]} x{len(run[0])}>", ascii(self.arguments))
        return f"{self.kind}\n    {self.tool} {shown[:700]}"


class Values:
    """Arguments for a tool. Ids that replies have named are used again, so that calls reach stored things."""

    def __init__(self, seed, oddness):
        self.dice = random.Random(seed)
        self._oddness = oddness
        self.ids = defaultdict(list)

    def learn(self, reply):
        if isinstance(reply, list):
            for item in reply:
                self.learn(item)
        elif isinstance(reply, dict):
            for key, item in reply.items():
                if key in ("route_id", "route_set_version"):
                    self.ids[key.removesuffix("_id")].append(item)
                self.learn(item)
        elif isinstance(reply, str) and (match := IDS.fullmatch(reply)):
            self.ids[{None: "memory", "msn": "mission"}.get(match[1], match[1])].append(reply)

    def arguments(self, tool, oddness=None):
        if tool.name == "run_tool":
            inner = self.dice.choice([each for each in all_tools() if not each.writes])
            return {"tool": inner.name, "arguments": self.arguments(inner)}
        self.oddness = self.dice.choice(self._oddness) if oddness is None else oddness
        self.is_about_memory = "memory" in tool.run.__module__
        made = self.fields(tool.parameters, tool.example)
        for name in ("agent_id", "root"):
            if self.dice.random() < self.oddness / 5:
                made[name] = self.odd_text(200)
        return made

    def fields(self, parameters, example):
        share = self.dice.choice([0.1, 0.3, 0.7])
        return {
            name: self.value(each, example.get(name))
            for name, each in parameters.items()
            if each.is_required or self.dice.random() < (0.9 if name in example else share)
        }

    def value(self, parameter, example):
        if not parameter.is_list:
            return self.one(parameter, example)
        example = example[0] if example else None
        if self.dice.random() < self.oddness / 3:
            count = self.dice.choice([0, min(parameter.about.max_items, 200)])
            item = self.one(parameter, example)
            count = min(count, 300_000 // len(json.dumps(item)) + 1)
            is_numbered = isinstance(item, str) and not parameter.choices and self.dice.random() < 0.5
            return [f"{item[:-3]}{n}" if is_numbered else item for n in range(count)]
        return [self.one(parameter, example) for _ in range(self.dice.randint(1, 3))]

    def one(self, parameter, example):
        is_odd, about = self.dice.random() < self.oddness, parameter.about
        if parameter.choices:
            return self.dice.choice(parameter.choices)
        if parameter.fields:
            return self.fields(parameter.fields, example or {})
        if parameter.type is bool:
            return self.dice.random() < 0.6
        if parameter.type is str:
            return self.odd_text(about.max_chars) if is_odd else self.sound_text(parameter.name, example)
        if parameter.type in (int, float):
            return self.number(parameter, is_odd)
        if not is_odd and self.dice.random() < 0.7:
            return example or {}
        return self.json_object(3) if parameter.type is dict else self.json(3)

    def number(self, parameter, is_odd):
        least, most = parameter.about.least, parameter.about.most
        if parameter.name == "route_set_version" and self.ids[parameter.name] and not is_odd:
            return self.ids[parameter.name][-1]
        low, high = -(2**31) if least is None else least, 2**31 if most is None else most
        if is_odd:
            tiny = low + 5e-324 if parameter.type is float else low
            return self.dice.choice([low, tiny, high, high, 0, -1, -(10**30), 10**30])
        low = least or 0
        high = min(high, low + 3)
        return self.dice.uniform(low, high) if parameter.type is float else self.dice.randint(low, high)

    def sound_text(self, name, example):
        kind = next((kind for word, kind in KINDS if word in name), None)
        if self.is_about_memory and re.search(r"(^|_)id$|^source$|^target$|supersedes", name):
            kind = "memory"
        if known := self.ids[kind]:
            return self.dice.choice(known[-self.dice.choice([1, 1, 8, 100]) :])
        if name == "tool_name":
            return self.dice.choice(all_tools()).name
        if example and self.dice.random() < 0.5:
            return example
        if re.search("repo|roots", name) or (name == "path" and self.dice.random() < 0.3):
            return self.dice.choice([".", "../sibling", "docs"])
        if re.search("path|file|scope", name):
            return self.dice.choice(PATHS)
        is_node = re.search("node|symbol|evidence|source|target|center", name)
        return self.dice.choice(NODES if is_node else WORDS)

    def odd_text(self, most):
        draw = self.dice.random()
        if draw < 0.3:
            filler = self.dice.choice(FILLERS)
            start = self.dice.choice(["", "", "vat ", "shop/cart.py:"])
            end = self.dice.choice(["", "x"])
            length = min(self.dice.choice([most, most, most // 10]), 100_000)
            return (start + filler * length)[: length - len(end)] + end
        if draw < 0.45:
            return self.dice.choice(PATHS + NODES + WORDS) + self.dice.choice(ODD).replace("..", "")
        return self.dice.choice(ODD if draw < 0.9 else PATHS + NODES)

    def extremes(self, parameter):
        about = parameter.about
        if parameter.choices or parameter.type is bool:
            return []
        if parameter.fields:
            self.oddness = 0
            found = [
                self.fields(parameter.fields, {}) | {name: value}
                for name, field in parameter.fields.items()
                for value in self.extremes(field)
            ]
        elif parameter.type is str:
            most = min(about.max_chars, 100_000)
            found = ["\0", "\x01" * most, "🔥" * most, "9" * most, ("vat " + "窑 " * most)[:most]]
        elif parameter.type in (int, float):
            found = [-(2**31) if about.least is None else about.least, about.most or 2**31]
        else:
            found = [dict.fromkeys(JSON_KEYS, value) for value in (None, 10**400, "🔥" * 9_000, [[]], {})]
        if not parameter.is_list:
            return found
        counts = [min(about.max_items, 200, 300_000 // len(json.dumps(each)) + 1) for each in found]
        return [[each] for each in found] + [
            [f"{each[:-3]}{n}" if isinstance(each, str) else each for n in range(count)]
            for each, count in zip(found, counts, strict=True)
        ]

    def json(self, depth):
        draw = self.dice.random()
        if depth and draw < 0.3:
            return self.json_object(depth)
        if depth and draw < 0.5:
            return [self.json(depth - 1) for _ in range(self.dice.randint(0, 3))]
        if draw < 0.7:
            return self.dice.choice([None, True, 0, -1, 0.5, 1e308, 10**30, 10**400])
        return self.odd_text(30_000) if draw < 0.85 else self.dice.choice(PATHS + NODES)

    def json_object(self, depth):
        keys = [
            self.dice.choice(JSON_KEYS) if self.dice.random() < 0.9 else self.odd_text(30_000)
            for _ in range(self.dice.randint(0, 4))
        ]
        return {key: self.json(depth - 1) for key in keys}


def cap_of(arguments):
    """The default, and as much more as the caller asked for."""
    arguments = arguments.get("arguments") or arguments
    asked = [arguments.get("max_output_chars", 0), arguments.get("token_budget", 0) * CHARS_PER_TOKEN]
    return REPLY_CAP + max(0, min(max(asked), MAX_REPLY_CHARS) - REPLY_CHARS)


class Caller:
    """A small repository with a history and a sibling, and a runtime on it as a server keeps one."""

    def __init__(self, folder, seed, oddness=(0, 0.2, 0.3, 0.5, 0.9)):
        """`oddness` lists shares of odd values. Most are low, since one bad argument hides the rest."""
        self.repo = Repo(Path(folder, "a", "b", "shop")).write(SHOP).commit("Open the shop")
        self.repo.write(MORE_FILES)
        (self.repo.root / "loop").symlink_to("loop")
        (self.repo.root / "dangling").symlink_to("nowhere")
        self.repo.commit("fix the total")
        Repo(self.repo.root.with_name("sibling")).write({"lib.py": "from shop.tax import vat\n"}).commit()
        self.values = Values(seed, oddness)
        self.runtime = Runtime(self.repo.root, stays_warm=True)
        self.facts = CallFacts(server=ServerFacts("stdio", "full", time.time(), 0, []))
        self.answered, self.refused, self.failures = Counter(), Counter(), []
        self.cut = Counter()
        """Replies that only the last guard kept under the cap."""

    def close(self):
        self.runtime.release()

    def call_each_tool(self, times=1):
        self.make_things()
        tools = all_tools()
        self.values.dice.shuffle(tools)
        # What makes a thing comes first and what ends it last, so that the other tools find it.
        tools.sort(key=lambda tool: bool(ENDS.search(tool.name)) - bool(MAKES.search(tool.name)))
        for tool in tools:
            for _ in range(times):
                self.call(tool.name, self.values.arguments(tool))
            self._undo_edits(tool)

    def call_with_each_extreme(self, tool, share=1.0):
        """One parameter at a time is as large or as strange as it may be, and the others are sound."""
        for parameter in tool.parameters.values():
            for value in self.values.extremes(parameter):
                if self.values.dice.random() < share:
                    sound = self.values.arguments(tool, oddness=0)
                    needed = {name: sound[name] for name in tool.example if name in sound}
                    self.call(tool.name, needed | {parameter.name: value})
                    self._undo_edits(tool)

    def _undo_edits(self, tool):
        if tool.edits_files:
            self.repo.git("checkout", "-q", "--", ".")

    def make_things(self):
        """A memory, a mission, an alert and so on, for the tools that need one."""
        for tool in all_tools():
            if MAKES.search(tool.name):
                self.call(tool.name, tool.example)
        self.repo.write({"shop/tax.py": "RATE = 0.2\n"})
        self.call("daemon_tick", {})
        self.repo.git("checkout", "-q", "--", ".")

    def call(self, tool, arguments):
        try:
            with cpu_limit(CPU_SECONDS):
                text = to_json(
                    within_cap(call_tool(self.runtime, tool, arguments, self.facts), tool, arguments)
                )
            self.values.learn(json.loads(text))
            self.answered[tool] += 1
            self.cut[tool] += "so it was cut" in text
            what, cap = "reply", cap_of(arguments)
        except M1ndError as error:
            self.refused[tool] += 1
            text, what, cap = to_json(str(error)), "error", REPLY_CAP
            if isinstance(error, StateError):
                self.failures.append(Failure(error.cause, tool, arguments, blames_the_state=True))
        except (Exception, TooSlow) as error:
            own = [each for each in traceback.extract_tb(error.__traceback__) if "m1nd_" in each.filename]
            place = " < ".join(f"{Path(each.filename).name}:{each.lineno}" for each in own[:-4:-1])
            self.failures.append(Failure(f"{type(error).__name__} at {place}", tool, arguments))
            return
        if len(text.encode(errors="replace")) > cap:
            self.failures.append(Failure(f"the {what} of {tool} is past its cap", tool, arguments))
