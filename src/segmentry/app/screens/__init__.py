"""One module for each screen. Each lists its addresses in `ROUTES`."""
