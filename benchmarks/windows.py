"""A year of hourly tumbling windows: `python -m benchmarks.windows`."""

from collections import Counter

from adf_nb import TumblingWindow, parse
from benchmarks.engine import chain
from benchmarks.measure import ms, report, seconds

PASSED = {"start": "@trigger().outputs.windowStartTime"}
PATTERN = """
start   = Parameter()
Load    = Web("https://example.org/@{formatDateTime(pipeline().parameters.start, 'yyyy/MM/dd/HH')}", takes="10m")
Publish = Script(after=Load)
Alert   = Web(after=Load.failed)
"""
SUNDAYS = """
with If("@equals(dayOfWeek(pipeline().parameters.start), 0)", after=Publish) as Sunday:
    Closed = Fail("closed on Sundays")
"""
BY_THE_CLOCK = SUNDAYS.replace("pipeline().parameters.start", "utcNow()")


def main():
    def hourly(text, name="hourly", **keywords):
        return TumblingWindow(parse(text, name), parameters=PASSED, **keywords)

    chained = hourly(PATTERN, after=TumblingWindow.previous())
    rolling = hourly(PATTERN, "rolling", after=chained.window("-7d", "7d"))
    stalled = {"Succeeded": 4000, "Failed": 4592, "Waiting": 168}
    for label, trigger, keywords, expected in [
        ("self-dependent", chained, {}, {"Succeeded": 8760}),
        ("stalled by one failure", chained, {"fail": [4000]}, stalled),
        ("two triggers, one on a rolling week", rolling, {}, {"Succeeded": 8760}),
        ("120 activities", hourly(f"start = Parameter()\n{chain(120)}"), {}, {"Succeeded": 8760}),
        ("an If on the window's day", hourly(PATTERN + SUNDAYS), {}, {"Succeeded": 7512, "Failed": 1248}),
        (
            "each simulated, as it reads the clock",
            hourly(PATTERN + BY_THE_CLOCK),
            {},
            {"Succeeded": 7512, "Failed": 1248},
        ),
    ]:
        assert Counter(window.status for window in trigger.run("365d", **keywords)) == expected
        report(f"A year of hours, {label}", ms(seconds(lambda: trigger.run("365d", **keywords), 3)), "2,000 ms")


if __name__ == "__main__":
    main()
