"""A real m1nd process to call tools on, and a record of the writes that it acknowledged."""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from m1nd_runtime.errors import M1ndError
from tests.serving import HELLO, M1ND_MCP, environment

# Each command is a whole run of the CLI. Only the imports are shared, so that a kill falls into real work.
_COMMANDS = """
import contextlib, io, json, sys
from m1nd_cli.main import run
for line in sys.stdin:
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        code = run(json.loads(line))
    print(json.dumps([code, out.getvalue(), err.getvalue()]), flush=True)
"""


class Ended(Exception):
    """The process is gone."""


class Refused(Exception):
    """It answered with an error of its own."""


class _Session:
    def __init__(self, repo, command):
        self.repo = repo
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            command,
            cwd=repo.root,
            env=environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
        )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.communicate()
        with self._errors:
            self._errors.seek(0)
            printed = self._errors.read().decode(errors="replace")
        assert "Traceback" not in printed, printed[-3_000:]

    def _send(self, message):
        try:
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()
        except BrokenPipeError:
            raise Ended from None

    def _receive(self):
        if not (line := self.process.stdout.readline()).endswith(b"\n"):
            raise Ended
        return json.loads(line)


class Cli(_Session):
    def __init__(self, repo):
        super().__init__(repo, [sys.executable, "-c", _COMMANDS])
        self.run("call", "help")

    def run(self, *arguments):
        self._send(list(map(str, arguments)))
        code, out, err = self._receive()
        if code and not out:
            raise Refused(err)
        return out

    def call(self, tool, **arguments):
        return json.loads(self.run("call", tool, json.dumps(arguments)))


class Stepper(_Session):
    """The CLI, killed just before the step on the disk that `last_step` counts to."""

    def __init__(self, repo):
        super().__init__(repo, [sys.executable, "-P", Path(__file__).with_name("stepping.py")])
        self.last_step = 0

    def call(self, tool, **arguments):
        self._send([self.last_step, ["call", tool, json.dumps(arguments)]])
        if (ended := self._receive()) is None:
            raise Ended
        assert ended[0] == 0, ended[1]
        return json.loads(ended[1])


class Server(_Session):
    def __init__(self, repo, command=(M1ND_MCP,)):
        super().__init__(repo, command)
        self._ask("initialize", HELLO)
        self._send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        self.call("help")

    def _ask(self, method, params):
        self._send({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        while "id" not in (message := self._receive()):
            pass
        return message["result"]

    def call(self, tool, **arguments):
        result = self._ask("tools/call", {"name": tool, "arguments": arguments})
        reply = json.loads(result["content"][0]["text"])
        if result.get("isError"):
            assert reply["code"] != "internal_error", reply
            raise Refused(reply["error"])
        return reply


class Writes:
    """Each method named in `KINDS` makes one write, and returns a test that it is still there."""

    KINDS = "memory note rewritten_note boot_entry mission mission_event trail lock feedback".split()

    def __init__(self):
        self.acknowledged = []
        self.tried = Counter()
        self._mission = None
        self._lessons = 0

    def make(self, session, kind):
        self.tried[kind] += 1
        mark = f"{kind}{self.tried[kind]}"
        self.acknowledged.append((mark, getattr(self, kind)(session.call, mark)))

    def lost(self, repo, since=0):
        def holds(is_there):
            try:
                return is_there(repo.call)
            except (M1ndError, LookupError, TypeError):
                return False

        return [mark for mark, is_there in self.acknowledged[since:] if not holds(is_there)]

    def memory(self, call, mark):
        made = call("remember", text=f"{mark} was seen " + "again " * 300, evidence=["vat"])["id"]
        return lambda call: call("get_node", node_id=made)["text"].startswith(f"{mark} ")

    def note(self, call, mark):
        made = call("memorize", node_label=mark, claims=[{"label": "c", "text": f"{mark} holds"}])

        def is_there(call):
            stored = call("get_node", node_id=made["ids"][0])
            with open(made["path"], encoding="utf-8") as file:
                return stored["text"] in file.read() and stored.get("state", "active") == "active"

        return is_there

    def rewritten_note(self, call, mark):
        claims = [{"label": "c", "text": f"{mark} holds"}, {"label": mark, "text": f"{mark} too"}]
        made = call("memorize", node_label="kiln", claims=claims)["ids"][0]

        def is_there(call):
            offset = 0
            while offset is not None:
                page = call("history", node_id=made, offset=offset)
                if f"{mark} holds" in json.dumps(page):
                    return True
                offset = page.get("next_offset")
            return False

        return is_there

    def boot_entry(self, call, mark):
        call("boot_memory", action="set", key=mark, value=[mark])
        return lambda call: call("boot_memory", action="get", key=mark)["entry"]["value"] == [mark]

    def mission(self, call, mark):
        self._mission = made = call("mission_start", task=f"tax {mark}")["mission_id"]
        return lambda call: call("mission_handoff", mission_id=made)["task"] == f"tax {mark}"

    def mission_event(self, call, mark):
        self._mission = mission = self._mission or call("mission_start", task="tax")["mission_id"]
        call("mission_event", mission_id=mission, event=f"note:{mark}")
        return lambda call: any(
            each["event"] == f"note:{mark}"
            for each in call("mission_handoff", mission_id=mission, include_events=True)["events"]
        )

    def trail(self, call, mark):
        made = call("trail_save", label=mark, hypotheses=[{"statement": mark, "supporting_nodes": ["vat"]}])
        return lambda call: call("trail_resume", trail_id=made["trail_id"])["label"] == mark

    def lock(self, call, mark):
        made = call("lock_create", scope="node", root_nodes=["vat"])["lock_id"]
        return lambda call: call("lock_diff", lock_id=made)["lock_id"] == made

    def feedback(self, call, mark):
        call("learn", query=f"tax {mark}", feedback="wrong", node_ids=["vat"], defect=True)
        self._lessons = least = self._lessons + 1
        return lambda call: (
            call("trust", node_filter="shop/tax.py")["trust_scores"][0]["total_learn_events"] >= least
        )
