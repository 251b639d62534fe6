"""From features to points: missing values, categories, scaling, weights, scores and PCA."""
