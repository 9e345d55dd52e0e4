"""Text that remembers where each of its characters came from."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


@dataclass(frozen=True, slots=True)
class Traced:
    text: str
    origins: Sequence[int]
    """For each character, its position in the post's files laid end to end."""

    @staticmethod
    def of(text: str, start: int = 0) -> "Traced":
        return Traced(text, range(start, start + len(text)))

    @staticmethod
    def join(parts: Iterable["Traced"], separator: str = "") -> "Traced":
        texts: list[str] = []
        origins: list[int] = []
        for part in parts:
            if separator and texts:
                texts.append(separator)
                origins += [origins[-1] if origins else 0] * len(separator)
            texts.append(part.text)
            origins += part.origins
        return Traced("".join(texts), origins)

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, span: slice) -> "Traced":
        return Traced(self.text[span], self.origins[span])

    def group(self, found: re.Match[str], name: int | str = 0) -> "Traced":
        """What a group of a match in this text holds; nothing if the group took no part."""
        return self[slice(*found.span(name))]

    def shown_as(self, text: str) -> "Traced":
        """Other text that stands in this text's place, as `−` does for `&minus;`."""
        if len(text) == len(self):
            return Traced(text, self.origins)
        return Traced(text, [self.origins[0] if self.text else 0] * len(text))

    def sub(
        self, pattern: re.Pattern[str], new: "str | Callable[[re.Match[str]], Traced | str]"
    ) -> "Traced":
        parts, done = [], 0
        for found in pattern.finditer(self.text):
            put = new if isinstance(new, str) else new(found)
            if isinstance(put, str):
                put = (
                    self.group(found) or self[max(0, found.start() - 1) : found.start() + 1]
                ).shown_as(put)
            parts += [self[done : found.start()], put]
            done = found.end()
        return Traced.join([*parts, self[done:]]) if parts else self

    def removeprefix(self, prefix: str) -> "Traced":
        return self[len(prefix) :] if self.text.startswith(prefix) else self

    def strip(self) -> "Traced":
        return self[len(self) - len(self.text.lstrip()) : len(self.text.rstrip())]

    def by_bytes(self) -> Callable[[int, int], "Traced"]:
        """A way to slice by offsets into the UTF-8 form, which is what native parsers report."""
        ends, surplus = [0], [0]
        for found in _NOT_ASCII.finditer(self.text):
            surplus.append(surplus[-1] + len(found[0].encode()) - 1)
            ends.append(found.end() + surplus[-1])

        def offset(byte: int) -> int:
            return byte - surplus[bisect_right(ends, byte) - 1]

        return lambda start, end: self[offset(start) : offset(end)]
