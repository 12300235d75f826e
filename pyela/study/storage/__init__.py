"""The study directory: its manifest, its Parquet tables and their export."""
