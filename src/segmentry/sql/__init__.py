"""SQL text for both engines: the dialects, and the small expressions that users write."""
