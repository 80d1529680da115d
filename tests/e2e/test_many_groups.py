"""Keys that outgrow each of the ways in which a thread numbers its groups, against pandas' exact counts."""

import numpy as np
import pandas as pd
import pytest

SHAPES = {
    "one key with more values than a thread keeps": (130_000, [80_000], False, 1),
    "two keys whose bits grow": (60_000, [30, 200], True, 2),
    "two keys with too many bits": (45_000, [700, 700], False, 1),
    "three keys with too many pairs": (30_000, [3000, 50, 9], False, 2),
    "a sorted key whose old values can be forgotten": (1_400_000, [1400, 20], True, 1),
    "more columns than have bins of their own": (30_000, [20, 20], False, 5),
}


@pytest.mark.parametrize(("rows", "key_sizes", "is_sorted", "column_count"), SHAPES.values(), ids=SHAPES)
def test_every_group_gets_its_own_rows(headcount, rows, key_sizes, is_sorted, column_count):
    random = np.random.default_rng(rows)
    keys = [f"key{i}" for i in range(len(key_sizes))]
    frame = pd.DataFrame({key: random.integers(0, size, rows) for key, size in zip(keys, key_sizes, strict=True)})
    if is_sorted:
        frame = frame.sort_values("key0")
    columns = [f"id{i}" for i in range(column_count)]
    for i, column in enumerate(columns):
        frame[column] = pd.array(random.integers(0, 40, rows), dtype="Int64")
        frame.loc[random.random(rows) < 0.1 * i, column] = None
    frame.to_parquet("rows.parquet", index=False)

    flags = [word for column in columns for word in ("-c", column)]
    found = headcount.json("count", "rows.parquet", *flags, "--by", ",".join(keys), "--threads", 1)

    groups = frame.groupby(keys, as_index=False)
    for column in columns:
        counts = groups.agg(distinct=(column, "nunique"), values=(column, "count"), rows=(column, "size"))
        assert counts.to_numpy().tolist() == [
            [*(int(row["group"][key]) for key in keys), row["estimate"], row["values"], row["values"] + row["nulls"]]
            for row in found
            if row["column"] == column
        ]
