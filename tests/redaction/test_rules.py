import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from m1nd_runtime.redaction import MASK, redact, redact_json, redact_name
from tests.benchmarks.masking import cases, damaged, leaked, made_up


@pytest.mark.parametrize("lists", ["tuning", "held_out"])
def test_secrets_are_masked_and_harmless_sentences_kept(lists):
    left, secrets = leaked(lists, seeds=20)
    changed, sentences = damaged(lists, seeds=20)
    assert len(left) <= 0.05 * secrets, left
    assert len(changed) <= 0.02 * sentences, changed


@pytest.mark.parametrize(
    "template",
    [
        "the database password is «a16».",
        "the API key is «h32», so use it",
        "**Password:** «a16»",
        "DB_PASS=«s16»",
        "SECRET_KEY_BASE=«h128»",
        "AccountName=shop;AccountKey=«a40»;Suffix=net",
        "deploy --token «l20» --force",
        "curl -u admin:«a12» localhost",
        "<password>«a14»</password>",
        '{"api_key": "«=open sesame»", "n": 1}',
        "https://shop.test/?token=«a20»&page=2",
    ],
)
def test_only_the_value_goes(template):
    text, (value,) = made_up(template)
    assert redact(text) == text.replace(value, MASK)


@pytest.mark.parametrize("text", cases("tuning_harmless")[:20])
def test_an_identifier_a_word_or_a_reference_stays(text):
    assert redact(text) == text


def test_masking_twice_changes_nothing_more():
    once = [redact(made_up(line)[0]) for line in cases("tuning_secrets")]
    assert [redact(text) for text in once] == once


@given(
    st.lists(
        st.sampled_from(["token", "key", " is ", "=", ": ", '"', "\n", "İ", "٣", "a1B2", "é", "://", "@"])
    )
)
def test_any_text_can_be_masked(pieces):
    text = "".join(pieces)
    assert (masked := redact(text)) == text or MASK in masked


def test_a_field_is_judged_by_its_name_and_its_value():
    _, (password, digest) = made_up("«a10» «h32»")
    harmless = {"token": "IDENTIFIER", "key": digest, "api_key": "settings.STRIPE_KEY"}
    assert redact_json([{"db_pass": password}, harmless]) == [{"db_pass": MASK}, harmless]


def test_masked_names_stay_distinct():
    first, second = (redact_name(made_up("ghp_«a36»", seed)[0]) for seed in (1, 2))
    assert first != second
    assert first.startswith(MASK)
    assert redact_name(first) == first


def test_the_library_is_loaded_only_for_a_likely_word_and_connects_nowhere():
    script = f"""
import sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and sys.exit(event))
from m1nd_runtime.redaction import redact
redact({made_up("The token bug of «h40» is in test_password_reset_returns_404")[0]!r})
print("detect_secrets" in sys.modules, redact({made_up("SK«h32»")[0]!r}), "detect_secrets" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == f"False {MASK} True\n", done.stderr
