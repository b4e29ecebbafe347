"""Checks a SARIF log on standard input for what GitHub requires of it.

Prints one line for each result and for each related location.
"""

import json
import sys
from typing import Any


def place(location: dict[str, Any]) -> str:
    physical = location["physicalLocation"]
    region = physical["region"]
    start = (region["startLine"], region["startColumn"])
    end = (region["endLine"], region["endColumn"])
    assert min(start) >= 1 and start < end
    return f"{physical['artifactLocation']['uri']} {start} {end}"


log = json.load(sys.stdin)
assert log["version"] == "2.1.0"
assert log["$schema"].endswith("sarif-schema-2.1.0.json")
(run,) = log["runs"]
assert run["columnKind"] == "unicodeCodePoints"
driver = run["tool"]["driver"]
assert driver["name"] == "memshift"
for rule in driver["rules"]:
    assert 0 < len(rule["shortDescription"]["text"]) <= 1024
    assert 0 < len(rule["fullDescription"]["text"]) <= 1024
    assert rule["help"]["text"]

for result in run["results"]:
    assert result["ruleId"] in [rule["id"] for rule in driver["rules"]]
    assert result["level"] == "warning" and result["message"]["text"]
    (location,) = result["locations"]
    ((key, fingerprint),) = result["partialFingerprints"].items()
    assert key == "memshiftLineHash/v1"
    print(result["ruleId"], place(location), fingerprint)
    for number, related in enumerate(result["relatedLocations"], 1):
        assert related["id"] == number and related["message"]["text"]
        print("related", place(related))
print(len(run["results"]), "results")
