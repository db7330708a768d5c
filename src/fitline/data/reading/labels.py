"""Which of the usual markers mean a missing value in a column of labels."""

from __future__ import annotations

import re
from collections import Counter

from fitline.data.reading.cells import LABEL_MARKERS, PADDING
from fitline.data.reading.census import CODE, Census

# Beside one of these, NA is a place; beside other countries, only if there are several.
_REGIONS = frozenset(
    ["EU", "EMEA", "APAC", "LATAM", "OC", "AN", "AP", "UK", "US", "AS", "SA", "ZA"]
)
_ISO_3166 = (
    "AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ "
    "BR BS BT BV BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM "
    "DO DZ EC EE EG EH ER ES ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS "
    "GT GU GW GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN "
    "KP KR KW KY KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ "
    "MR MS MT MU MV MW MX MY MZ NA NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM "
    "PN PR PS PT PW PY QA RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV "
    "SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY UZ VA VC VE VG VI "
    "VN VU WF WS YE YT ZA ZM ZW "
)
_PLACES = _REGIONS.union(_ISO_3166.split())


def label_markers(census: Census) -> frozenset[str]:
    """A marker is a label among others like it: NA among places, and *** among stars."""
    labels: Counter[str] = Counter()
    for cell, times in census.items():
        if (label := str(cell).strip(PADDING)) and label not in LABEL_MARKERS:
            labels[label] += times
    markers = set(LABEL_MARKERS)
    if _are_places(labels):
        markers.remove("NA")
    signs = sum(times for label, times in labels.items() if not any(map(str.isalnum, label)))
    if 3 * signs > labels.total():
        markers -= {"***", ":"}
    return frozenset(markers)


def _are_places(labels: Counter[str]) -> bool:
    """Then NA is North America, or Namibia. Other codes, such as those of US states, have no NA."""
    codes = {label for label in labels if re.match(CODE, label)}
    places = codes & _PLACES
    if len(places) < 3 and places.isdisjoint(_REGIONS):
        return False
    return (
        len(places) >= 0.8 * len(codes)
        and 3 * sum(map(labels.__getitem__, places)) > labels.total()
    )
