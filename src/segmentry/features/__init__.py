"""From records to one row of features per customer, as SQL."""
