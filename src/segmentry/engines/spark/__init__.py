"""The cluster engine. It uses only what Spark Connect has, and leaves a session as it found it.

Executors import `blocks`, so this file imports nothing.
"""
