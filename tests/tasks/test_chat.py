"""`chat=True`, and the ids at which generation stops."""

import subprocess
import sys

import pytest

from claimlab import Experiment, Model, Prompts
from claimlab.experiments.encoding import Encoding
from pytest_claims.errors import ClaimsError
from tests.helpers import plain
from tests.helpers.spelling import SHAPE, chatting
from tests.helpers.tiny import tiny_model, tiny_tokenizer

TURNS = """{{ bos_token }}{% if messages[0].role != 'system' %}system: You met Mary<end>
{% endif %}{% for m in messages %}{{ m.role }}:
{{ m.content | trim }}<end>
{% endfor %}{% if add_generation_prompt %}assistant:
{% endif %}"""
SPACED = (
    "{% for m in messages %}{% if m.role == 'user' %}[INST] {{ m.content }} [/INST]"
    "{% else %} {{ m.content }}{% endif %}{% endfor %}"
)
ASKED = "<s>system: You met Mary<end>\nuser:\nWho met Mary?<end>\nassistant:\n"


def said(*turns):
    return [{"role": role, "content": content} for role, content in turns]


def test_a_text_is_a_users_message():
    tokenizer, task = chatting(TURNS), Prompts(["Who met Mary?"], ["John"], chat=True)
    assert task == Prompts([said(("user", "Who met Mary?"))], ["John"], chat=True)
    [example] = task.examples(tokenizer)
    assert (example.text, tokenizer.decode(example.clean)) == ("Who met Mary?", ASKED)
    assert tokenizer.decode(example.answers[0]) == "John"


@pytest.mark.parametrize(("template", "bos"), [(TURNS, False), (TURNS, True), (SPACED, True)])
def test_there_is_one_bos(template, bos):
    tokenizer, task = chatting(template), Prompts(["Who?"], chat=True, bos=bos)
    [row] = Encoding(task, tokenizer, SHAPE, task.examples(tokenizer), 0).clean.sequences()
    assert (row[0], row.count(0)) == (0, 1)


@pytest.mark.parametrize(
    ("content", "phrase", "before"),
    [
        ("Who met Mary?", "Mary", "user:\nWho met"),
        ("  Who met Mary  ", "met Mary", "user:\nWho"),
        ("Be my assistant", "assistant", "user:\nBe my"),
        ("Mary, Mary and Mary", "Mary#2", "user:\nMary,"),
    ],
)
def test_a_phrase_is_found_in_the_message_and_not_in_the_template(content, phrase, before):
    tokenizer = chatting(TURNS)
    [example] = Prompts([content], positions={"P": phrase}, chat=True).examples(tokenizer)
    first, last = example.starts["P"], example.positions["P"]
    assert tokenizer.decode(example.clean[:first]).endswith(before)
    assert tokenizer.decode(example.clean[first : last + 1]) == " " + phrase.removesuffix("#2")


def test_a_last_message_of_the_models_own_is_continued():
    tokenizer, messages = chatting(TURNS), said(("user", "Who?"), ("assistant", "It was"))
    [example] = Prompts([messages], [" John"], positions={"P": "It"}, chat=True).examples(tokenizer)
    assert tokenizer.decode(example.clean).endswith("Who?<end>\nassistant:\nIt was")
    assert tokenizer.decode(example.clean[: example.positions["P"] + 1]).endswith(":\nIt")
    assert example.text == "user: Who?\nassistant: It was"


def test_a_space_that_the_template_puts_before_a_reply_is_scored():
    tokenizer = chatting(SPACED)
    [example] = Prompts(["Who?"], ["John"], chat=True).examples(tokenizer)
    assert tokenizer.decode(example.clean + example.answers[0]) == "[INST] Who? [/INST] John"


def test_the_date_stands_still():
    template = (
        "  {% if strftime_now is defined %}{{ strftime_now('%d %b %Y, %-m/%-d') }}{% endif %}"
        " {{ messages[0].content }}"
    )
    [example] = Prompts(["Hi"], chat=True).examples(tokenizer := chatting(template))
    assert tokenizer.decode(example.clean) == "26 Jul 2024, 7/26 Hi"


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (None, "bytes has no chat template: use an instruction-tuned model"),
        ("{{ raise_exception('Roles must alternate') }}", "prompt 1: .*: Roles must alternate"),
        ("{{ messages.append(1) }}", "fails on these messages: .*unsafe"),
        ("{{ messages[0].content | upper }}", "does not print 'Mary' once and as it is"),
    ],
)
def test_a_template_that_will_not_serve(template, message):
    with pytest.raises(ClaimsError, match=message):
        Prompts(["Hi Mary"], positions={"P": "Mary"}, chat=True).examples(chatting(template))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"answers": [" John"]}, "starts the model's reply.*write 'John'"),
        ({"clean": [[{"from": "human", "value": "Hi"}]]}, 'must be {"role": "user"'),
        ({"clean": [said(("user", ""))]}, "a message of clean is missing or empty"),
        ({"clean": [said(("user", "Hi"))], "chat": False}, "list of messages: pass chat=True"),
        ({"clean": [[1, 2]]}, "token ids, which no chat template takes"),
    ],
)
def test_refused_without_a_model(given, message):
    with pytest.raises(ClaimsError, match=message):
        Prompts(**{"clean": ["Who?"], "chat": True} | given)


@pytest.fixture
def chat_model(tmp_path):
    tokenizer = tiny_tokenizer(ASKED)
    tokenizer.add_special_tokens({"additional_special_tokens": ["<end>"]})
    tokenizer.chat_template = TURNS
    module = tiny_model(vocab_size=len(tokenizer))
    module.generation_config.eos_token_id = [7, 10**6]
    module.save_pretrained(tmp_path / "chat")
    tokenizer.save_pretrained(tmp_path / "chat")
    return tmp_path / "chat", module, tokenizer


def test_a_saved_and_a_wrapped_model_read_what_transformers_gives_them(chat_model):
    folder, module, tokenizer = chat_model
    messages = said(("system", "Be brief"), ("user", "Who met Mary?"))
    given = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
    expected = module(given["input_ids"]).logits[:, -1].detach()
    for model in (Model(folder), Model.wrap(module, tokenizer)):
        logits = Experiment(model, Prompts([messages], chat=True)).clean.logits()
        assert logits == pytest.approx(expected.numpy(), abs=1e-4)
        assert model.tokenizer.ends == (0, 7, tokenizer.convert_tokens_to_ids("<end>"))
    assert plain.wrapped(plain.network()).tokenizer.ends == (0,)


def test_the_template_is_part_of_a_folders_digest(chat_model):
    model, task = Model(chat_model[0]), Prompts(["Who?"], chat=True)
    before = model.source.revision, task.examples(model.tokenizer)
    (chat_model[0] / "chat_template.jinja").write_text(SPACED)
    assert model.source.revision != before[0]
    assert task.examples(model.tokenizer) != before[1]


def test_a_cached_chat_imports_no_torch(chat_model, tmp_path, monkeypatch):
    from claimlab.support import cache

    source = f"""
from claimlab import *
model = Model({str(chat_model[0])!r}, device="cpu")
task = Prompts(["Who met Mary?"], ["John"], positions={{"P": "Mary"}}, chat=True)
found = Experiment(model, task).clean.nll.value, model.tokenizer.ends
"""
    monkeypatch.setattr(cache, "current", cache.Cache(tmp_path / "cache"))
    monkeypatch.setenv("CLAIMLAB_CACHE", str(tmp_path / "cache"))
    exec(source, first := {})
    again = source + "import sys; print(found, 'torch' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", again], text=True)
    assert printed.strip() == f"{first['found']} False"
