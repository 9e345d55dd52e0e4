"""The names that links inside the page use. They are the same in every run, so that links last."""

import hashlib


def anchor(name: str) -> str:
    return "c" + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:10]


def of_case(case_id: str) -> str:
    return anchor(f"case {case_id}")


def of_claims_in(post: str) -> str:
    return anchor(f"claims of {post}")
