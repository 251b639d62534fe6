"""Make a stored folder of the app, from simulated purchases. Run it once for each new format.

python tests/app/stored/make.py tests/app/stored/format-N

The reports are left out, since each holds all of Plotly.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))
from browsing import started
from requesting import Project, request
from samples import simulated

folder, orders = Path(sys.argv[1]), simulated("rfm", 1_500)
is_later = orders["date"] >= "2024-12-01"
first, later = "segmentry-uploads/orders.csv", "segmentry-uploads/december.csv"
folder.mkdir()
with started(folder) as app:
    for name, rows in (("orders.csv", orders[~is_later]), ("december.csv", orders[is_later])):
        request(app, f"/uploads?name={name}", method="PUT", body=rows.to_csv(index=False))
    request(app, "/new/files", {"inputs": first})
    request(app, "/new/files", {"inputs": later})
    project = Project(app, "orders")
    project.send("data", inputs=first, study="rfm", window=300, where="amount < 5000")
    project.send("segments/compare", k="3, 4")
    project.send("segments/k", k=4)
    weights = {"was.monetary": "True 1", "weight.monetary": 2}
    project.send("segments/features", feature="monetary", **weights)
    project.send("segments/merge", segment=[3, 4])
    project.send("segments/split", split=2)
    project.send("segments/reword", segment=1, rename="VIP 贵宾", action="Call them.")
    project.send("segments/rule", name="Big", condition="Net spend > 1,500")
    project.send("segments/reword", segment=1, rename="Undone", action="Call them.")
    project.send("move", position=7)
    project.send("later", inputs=[first, later])
    project.send("later/follow", inputs=[first, later], every="month")
    project.send("campaigns", name="Winter", holdout=30)
    days = {"from": "2024-12-02", "to": "2024-12-29"}
    project.send("campaigns/measure", campaign="campaign-Winter", inputs=later, **days)
    project.send("rename", title="Simulated shop")
    project.html("segments")
for report in folder.rglob("*.html"):
    report.unlink()
