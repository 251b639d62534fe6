"""K-means on NumPy and Numba. It knows nothing about customers."""
