"""The results as Markdown: a table for each model and size, under each set of conditions."""

from collections import defaultdict

from benchmarks.ablation.peers import PEERS
from benchmarks.ablation.results import OURS, Mean, Results, Row
from benchmarks.ablation.workloads import WORKLOADS


def markdown(results: Results) -> str:
    groups = defaultdict(list)
    for row in results.rows:
        groups[row.conditions, row.model, row.scale].append(row)
    paragraphs = []
    for group, rows in groups.items():
        conditions, model, scale = group
        means = [m for m in results.means if (m.conditions, m.model, m.scale) == group]
        paragraphs += [f"{model}, at scale {scale:g}: {conditions}", _table(rows)]
        paragraphs += map(_sentence, means)
    return "\n\n".join(paragraphs)


def _sentence(mean: Mean) -> str:
    peers = "peers with our kernels" if mean.our_kernels else "the peers"
    over = f"over {mean.workloads} of the {len(WORKLOADS)} workloads"
    return f"Against {peers}, the geometric mean is {mean.ratio:.2f}× {over}."


def _table(rows: list[Row]) -> str:
    """A column that no row has is left out."""
    cells = [_cells(row) for row in rows]
    columns = [column for column in cells[0] if any(row[column] for row in cells)]
    lines = [columns, ["---", *["--:"] * (len(columns) - 1)]]
    lines += [[row[column] or "–" for column in columns] for row in cells]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def _cells(row: Row) -> dict[str, str]:
    ours = row.timings[OURS]
    peers = [timing for engine, timing in row.timings.items() if engine != OURS]
    cells = {"Workload": row.workload, "Ours, s": f"{ours.seconds:.2f}"}
    for engine, peer in PEERS.items():
        timing = row.timings.get(engine)
        cells[f"{peer.title}, s"] = f"{timing.seconds:.2f}" if timing else ""
    ratios = {"Ratio": row.ratio, "Ratio, with our kernels": row.ratio_with_our_kernels}
    cells |= {column: f"{ratio:.2f}×" if ratio else "" for column, ratio in ratios.items()}
    return cells | {
        "Peak GB, ours": f"{ours.peak_bytes / 1e9:.1f}",
        "Peak GB, peers": f"{min(peer.peak_bytes for peer in peers) / 1e9:.1f}" if peers else "",
        "Difference": f"{max(peer.difference for peer in peers):.0e}" if peers else "",
    }
