"""The stages in order: read, features, space, cluster, segments, outputs."""
