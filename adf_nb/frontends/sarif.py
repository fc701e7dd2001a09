"""Findings as SARIF 2.1.0, which GitHub's code scanning and Azure DevOps read."""

import re
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from adf_nb.analysis.findings.rules import RULES
from adf_nb.api.finding import Finding, Findings

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_HOLDER = re.compile(r"(.*\.ipynb), cell \d+|(.*?\.zip)/.*", re.IGNORECASE)


def to_sarif(findings: Findings) -> dict[str, Any]:
    rules = [
        {"id": name, "shortDescription": {"text": rule.summary}, "defaultConfiguration": {"level": rule.severity}}
        for name, rule in RULES.items()
    ]
    driver: dict[str, Any] = {"name": "adf-nb", "rules": rules}
    try:
        driver["version"] = version("adf-nb")
    except PackageNotFoundError:
        driver["version"] = "unknown"
    return {
        "$schema": _SCHEMA,
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": [_result(each) for each in findings]}],
    }


def _result(finding: Finding) -> dict[str, Any]:
    text = finding.message + (f" To see it: run({finding.scenario.to_code()})" if finding.scenario else "")
    location: dict[str, Any] = {}
    if finding.file:
        # A line in a notebook's cell, or in a member of a zip, is not a line of the file on disk.
        holder = _HOLDER.fullmatch(finding.file)
        file, line = (holder[1] or holder[2], None) if holder else (finding.file, finding.line)
        uri = Path(file).as_uri() if Path(file).is_absolute() else quote(file, errors="surrogateescape")
        location["physicalLocation"] = {"artifactLocation": {"uri": uri}, "region": {"startLine": line or 1}}
        text = f"In {finding._place}: {text}" if holder else text
    if names := [name for name in (finding.pipeline, finding.activity) if name]:
        location["logicalLocations"] = [{"name": names[-1], "fullyQualifiedName": "/".join(names)}]
    identity = repr((finding.rule, finding.file, finding.pipeline, finding.activity, finding.message))
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(RULES).index(finding.rule),
        "level": finding.severity,
        "message": {"text": _plain(text)},
        "locations": [location],
        "partialFingerprints": {"adfNbFinding/v1": sha256(identity.encode()).hexdigest()[:32]},
    }


def _plain(text: str) -> str:
    """SARIF reads `{0}` as a placeholder (3.11.5) and `[text](target)` as a link (3.11.6)."""
    return re.sub(r"\[([^\]]*)\](?=\()", r"\\[\1\\]", text).replace("{", "{{").replace("}", "}}")
