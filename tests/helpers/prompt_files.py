"""One small task, and its rows as prompt files hold them."""

import csv
import io
import json

from claimlab.tasks import Prompts

TASK = Prompts(
    clean=['Mary told John; "go", and  John went to', " Zoë met Ben,\nand Ben waved to"],
    answers=[" Mary", " Zoë"],
    wrong_answers=[" John", " Ben"],
    corrupt=['Kate told Paul; "go", and  Mark went to', " Amy met Tim,\nand Sam waved to"],
    positions={"S2": [9, "Ben#2"]},
    templates=["told", "met"],
)
HEADER = ["clean", "answer", "wrong_answer", "corrupt", "position S2", "template"]
ROWS = [
    [TASK.clean[0], " Mary", " John", TASK.corrupt[0], 9, "told"],
    [TASK.clean[1], " Zoë", " Ben", TASK.corrupt[1], "Ben#2", "met"],
]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def table(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def json_lines(objects):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in objects)
