"""What Spark reads by itself: its own frames, catalog tables, and Parquet or clean CSV by URL."""
