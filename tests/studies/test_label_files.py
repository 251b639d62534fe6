import pandas as pd
from samples import groups

import segmentry


def test_labels_with_no_id_do_not_conflict():
    labels = pd.DataFrame(
        {"customer": ["g0-0", "g1-0", None, None], "label": ["good", "poor", "good", "poor"]}
    )
    customers = segmentry.fit("table", groups([(0, 0), (9, 9)]), labels=labels).customers
    assert customers.loc[customers["pinned"], "customer"].tolist() == ["g0-0", "g1-0"]
