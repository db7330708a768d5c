"""A table with long names that are alike, a flag, a level of one row and right-to-left labels."""

import numpy as np
import pandas as pd

TOPICS = ["delivery", "packaging", "price", "quality", "support", "website"]
QUESTIONS = [f"How satisfied were you with the {topic} of your order? (1-10)" for topic in TOPICS]
CITIES = {"חיפה": 70, "القاهرة": 50, "תל אביב": 30, "Leeds": 25, "York": 15, "Bath": 10}


def survey():
    rng, size = np.random.default_rng(0), sum(CITIES.values())
    table = pd.DataFrame(rng.integers(1, 11, (size, len(QUESTIONS))), columns=QUESTIONS)
    table[QUESTIONS[1]] = (table[QUESTIONS[0]] + rng.normal(0, 0.4, size)).round(1)
    table["member"] = rng.random(size) < 0.4
    table["region"] = ["Aachen", *rng.choice(["North", "South"], size - 1, p=[0.3, 0.7])]
    table["city"] = rng.permutation(np.repeat(list(CITIES), list(CITIES.values())))
    mean = 2 + 0.1 * table[QUESTIONS[0]] + 0.3 * table["member"] + 0.2 * (table["city"] == "York")
    return table.assign(Units=np.exp(mean + rng.normal(0, 0.2, size)))
