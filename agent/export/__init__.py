"""Every table, written to Parquet files or a DuckDB file."""
