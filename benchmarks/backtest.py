"""What the default rfm segments predict on public logs, beside simple rules.

python benchmarks/backtest.py      SEGMENTRY_DATA names the folder of public data sets
"""

from timing import data_folder

import segmentry

CARDS = {"customer": "CARD NUMBER", "date": "TRANS DATE", "amount": "ORIGINAL GROSS AMT"}
LOGS = {
    "CDNOW": ("CDNOW_master.txt", {}),
    "Online Retail": ("online_retail.parquet", {}),
    "Online Retail II": ("online_retail_ii.parquet", {}),
    "CADF": ("cadf_ltv.parquet", {"customer": "ID", "date": "PURCHASE_DATE", "amount": "TOTAL"}),
    "Birmingham": ("birmingham_cards.parquet", CARDS),
    "Chinese retail": ("cn_retail_gbk.csv", {}),
}

if __name__ == "__main__":
    print("| Log | R², segments | R², RFM rules | Later spend, top segment | Top spenders |")
    print("|---|---:|---:|---:|---:|")
    for name, (file, columns) in LOGS.items():
        result = segmentry.fit("rfm", data_folder() / "ledgers" / file, columns=columns)
        test = result.summary["backtest"]
        groups = test["segments"][0], test["baselines"]["top_spenders"]
        spends = " | ".join(f"{group['later_value']['value']:,.0f}" for group in groups)
        print(f"| {name} | {test['r2']:.3f} | {test['r2_rfm_rules']:.3f} | {spends} |")
