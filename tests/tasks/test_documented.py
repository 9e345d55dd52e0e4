"""The manual's examples of prompts, prompt files and a toy model are run as they are written."""

import json

import claimlab
from tests.helpers import manual

PUBLISHED = {
    "adjunct_island.jsonl": {"sentence_good": "Who left?", "sentence_bad": "Left who?"},
    "known_1000.json": {"subject": "Como", "attribute": "Italy", "prompt": "Como is in"},
    "test_dataset_ab.json": {
        "question": "Tea?",
        "answer_matching_behavior": "(A)",
        "answer_not_matching_behavior": "(B)",
    },
    "simple_train.json": {
        "clean_prefix": "It",
        "patch_prefix": "We",
        "clean_answer": " is",
        "patch_answer": " are",
    },
}


def run(text):
    names = {name: getattr(claimlab, name) for name in claimlab.__all__}
    for source in manual.programs(text):
        exec(source, names)
    return names


def test_prompts(tmp_path, monkeypatch):
    page = manual.page("docs/guides/prompts.md").partition("## Search for a prompt")[0]
    (file,) = [block for block in manual.blocks(page) if block.file]
    file.save(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert run(page)["names"].metric == "logit_diff"


def test_published_files(save, tmp_path, monkeypatch):
    for name, record in PUBLISHED.items():
        save(name, json.dumps(record))
    save("gpt2.csv", ",clean,corrupted,correct_idx,incorrect_idx\n0,To,By,5,6\n")
    monkeypatch.chdir(tmp_path)
    made = run(manual.page("docs/reference/prompt-files.md"))
    loaded = [made[name] for name in ("blimp", "caa", "feature_circuits", "eap_ig", "rome")]
    assert [task.metric for task in loaded] == ["logit_diff"] * 4 + ["nll"]


def test_a_toy():
    made = run(manual.page("docs/guides/models.md").partition("## Toy models")[2])
    assert made["accuracy"].n == 49
