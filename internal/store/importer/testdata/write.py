"""Writes the tables here, as pandas, Polars, DuckDB and pyarrow would for a user: python write.py"""

from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

here = Path(__file__).parent
frame = pd.DataFrame(
    {
        "block": pd.array([32, 64, 128], dtype="int16"),
        "cap": pd.array([None, 24, 32], dtype="Int64"),
        "scale": pd.array([0.1, 0.5, 2.0], dtype="float32"),
        "layout": pd.Categorical(["row", "column", "row"]),
        "padded": [True, False, True],
        "time": pd.to_timedelta([1500, 290000, None], unit="ns"),
        "samples_us": [[1.0, 2.0], [290.0], None],
    },
    index=[7, 3, 5],
)
frame.to_parquet(here / "pandas.parquet", row_group_size=2)
frame.reset_index(drop=True).to_feather(here / "pandas.feather")
table = pa.Table.from_pandas(frame)
with pa.ipc.new_stream(here / "pandas.arrows", table.schema) as stream:
    stream.write_table(table, max_chunksize=2)

# A few hundred bytes that stand for 4 MiB.
long = pd.DataFrame({"name": ["x" * (4 << 20)], "time_us": [1.0]})
long.to_parquet(here / "long.parquet", compression="zstd", write_statistics=False)
long.to_feather(here / "long.feather", compression="zstd")

# Polars gives each LZ4 block a checksum, and writes text as views.
pl.DataFrame({"name": ["x" * 200], "time_us": [1.0]}).write_ipc(here / "polars.arrow", compression="lz4")

# pandas keeps an evenly spaced index only in its metadata.
times = {"block": [64, 128, 192], "time_ms": [0.5, 0.25, 0.29]}
pd.DataFrame(times).drop(columns="block").set_index(pd.RangeIndex(64, 256, 64, name="block")).to_parquet(here / "indexed.parquet")
pl.DataFrame(times).write_parquet(here / "polars.parquet", compression="lz4")
typed = duckdb.sql("""SELECT block::UINTEGER AS block, time_ms::DOUBLE AS time_ms, -1.25 AS gain, TIMESTAMP '2026-01-02 03:04:05' AS "at"
    FROM (VALUES (64, 0.5), (128, 0.25), (192, 0.29)) t(block, time_ms)""")
duckdb.sql(f"COPY typed TO '{here / 'duckdb.parquet'}' (PARQUET_VERSION V2, DICTIONARY_SIZE_LIMIT 0)")

# Spark's layout: a folder for each partition, a marker, and timestamps of 96 bits.
pq.write_to_dataset(
    typed.to_arrow_table(), here / "spark", ["block"], basename_template="part-{i}.parquet", use_deprecated_int96_timestamps=True
)
(here / "spark" / "_SUCCESS").touch()
