"""DuckDB and Spark behind one small protocol. An engine knows nothing about customers."""
