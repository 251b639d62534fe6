"""From points to named segments: clustering, assignment, profiles, names and identity."""
