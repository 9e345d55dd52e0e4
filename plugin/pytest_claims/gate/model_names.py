"""The models that a post's words name, as far as they can be told, for the marks of `init`."""

import re

_NAMED = re.compile(
    r"(?i)\b(?:(?P<distil>distil-?)?gpt-?2(?:[- ](?P<size>small|medium|large|xl))?"
    r"|pythia[- ](?P<pythia>\d+(?:\.\d)?[mb](?:-deduped)?)"
    r"|(?:llama|gemma|qwen|mistral|phi|olmo|smollm|gpt-(?:j|neo))(?:[- ]?\d[\d.]*[bm]?)+"
    r"(?:-(?:it|instruct))?)(?![\w-])"
)


def models_named(text: str) -> list[str]:
    """Hub ids for GPT-2 and Pythia. Other names stay as written, for their author to complete."""
    return list(dict.fromkeys(map(_hub_id, _NAMED.finditer(text))))


def _hub_id(found: re.Match[str]) -> str:
    if found["pythia"]:
        return f"EleutherAI/pythia-{found['pythia'].lower()}"
    if found["distil"]:
        return "distilgpt2"
    if found["size"] and found["size"].lower() != "small":
        return f"gpt2-{found['size'].lower()}"
    if re.match(r"(?i)gpt-?2", found[0]):
        return "gpt2"
    return found[0].rstrip(".").replace(" ", "-")
