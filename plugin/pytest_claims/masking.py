"""Secrets and control codes, which nothing that we write or print may carry."""

import os
import re

MASK = "***"

_SECRET_NAME = re.compile(
    r"TOKEN(?!I[SZ]ER)|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|API_?KEY|WEBHOOK"
    r"|(?:^|_)(?:KEY|PAT|PASS|AUTH|COOKIE)(?:$|_)|_PWD$",
    re.IGNORECASE,
)
_NO_SECRET = re.compile(r"(?i)(?:CACHE|SORT|PUBLIC|PRIMARY|PARTITION)_KEY|TOKEN_(?:FILE|PATH|URL)")
_SECRET = (
    r"(?<![A-Za-z0-9])(?:"
    r"(?:hf_|api_org_|gh[oprsu]_|gsk_|xai-|r8_|npm_|[sr]k_(?:live|test)_)[A-Za-z0-9]{16,}"
    r"|(?:sk-(?:ant|proj|or)-|github_pat_|glpat-|xox[abeprs]-|pypi-AgE|wandb_v1_|AIza)[\w-]{10,}"
    r"|sk-[\w-]{0,20}[A-Za-z0-9]{20}[\w-]*"
    r"|A[KS]IA[A-Z0-9]{12,}"
    r"|eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]*)"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]{0,40}-----|\Z)"
    r"|(?<=Bearer )[\w.~+/=-]{8,}"
    r"|(?<=://)[^\s/@]{1,500}(?=@)"
    r"|(?:(?<=[?&]token=)|(?<=_token=)|(?<=Signature=)|(?<=[?&]key=)|(?<=[?&]api_key=))"
    r"[\w.%~+/=-]{8,}"
)
# A key with no prefix of its own, as in `login(key="0a1b...")` or `environ["NDIF_KEY"] = "..."`.
_ASSIGNED = (
    r"(?i:(?P<name>(?:(?<![a-z])key|apikey|token|secret|passw(?:or)?d|_pat)"
    r"""["'\]]{0,2} ?[:=(] ?["'])"""
    r"""(?=[^"'\s]{0,200}\d)[\w+/=!@#$%^&*-]{16,200}(?=["']))"""
)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_CI_COMMAND = re.compile(r"^\s*:(?=:)|#(?=#(?:vso)?\[)")


def secrets() -> re.Pattern[str]:
    """Matches whatever looks like a key, and the secrets of this environment."""
    return re.compile("|".join([*_known(), _SECRET, _ASSIGNED]))


def hints() -> re.Pattern[str]:
    """Quick to search for, and in every text that `secrets` matches."""
    return re.compile("|".join([*_known(), r"[^ ]{13}|://|Bearer |-----BEGIN"]))


def _known() -> list[str]:
    values = [value for name, value in os.environ.items() if is_secret(name, value)]
    return [re.escape(value) for value in sorted(values, key=len, reverse=True)]


def masked(secret: re.Match[str]) -> str:
    """What stands in for a match of `secrets`."""
    return (secret["name"] or "") + MASK


def is_secret(name: str, value: str) -> bool:
    """A short word or a number, such as `true` or `4096`, is a setting and occurs in other text."""
    wordlike = value.isalpha() or value.replace(".", "").isdigit()
    long_enough = len(value) >= (12 if wordlike else 8)
    named = bool(_SECRET_NAME.search(name)) and not _NO_SECRET.search(name)
    return named and long_enough and not (value.startswith("/") and os.path.lexists(value))


def inert(line: str) -> str:
    """A line that neither a terminal nor a CI service takes for a command."""
    line = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], line)
    return _CI_COMMAND.sub(lambda found: found[0] + "\\", line)
