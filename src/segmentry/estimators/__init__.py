"""The clustering, with scikit-learn's conventions."""
