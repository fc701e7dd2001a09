"""The standalone page at 120 activities, in Chromium: `python -m benchmarks.sharing`."""

import tempfile
from pathlib import Path
from random import Random
from statistics import median

from playwright.sync_api import sync_playwright

from adf_nb import parse
from benchmarks.engine import chain
from benchmarks.lab import layered
from benchmarks.measure import ms, report, seconds
from tests.browser.jupyter import CHROMIUM
from tests.browser.pages import show, tab

_CLICK = """async (name) => {
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 50)));
    const node = document.querySelector(`[data-node="${name}"]`), start = performance.now();
    node.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    document.documentElement.getBoundingClientRect(); // styles and layout count too
    return performance.now() - start;
}"""


def tangle(size, parents):
    """Each step follows some of the 25 before it, on conditions that let most of them run."""
    chance, lines = Random(0), []
    conditions = ["{}.completed | {}.skipped"] * 4 + ["{}.succeeded | {}.skipped", "{}.completed", "{}.succeeded"]
    for step in range(size):
        earlier = chance.sample(range(max(step - 25, 0), step), min(step, parents))
        after = ", ".join(chance.choice(conditions).replace("{}", f"A{each}") for each in earlier)
        lines.append(f"A{step} = Copy(after=[{after}])")
    return "\n".join(lines)


def handlers(pairs):
    return "\n".join(f"A{n} = Copy()\nH{n} = Web(after=A{n}.failed)" for n in range(pairs))


def main():
    shapes = {"a chain": chain(120), "60 handlers": handlers(60), "layers": layered(10, 12), "a tangle": tangle(120, 2)}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        for label, text in shapes.items():
            pipeline, chance = parse(text), Random(0)
            report(f"to_html(), {label}", ms(seconds(pipeline.to_html, 3)))
            report(f"Size of the page, {label}", f"{len(pipeline.to_html().encode()) / 1000:,.0f} kB", "300 kB")
            with tab(browser) as page:
                show(page, Path(folder) / "page.html", pipeline.to_html())
                names = [name for name in [*chance.sample(pipeline.activities, 15), *["A0"] * 5] for _ in range(2)]
                clicks = [page.evaluate(_CLICK, name) / 1000 for name in names]
            report(f"Click on any activity, {label}", ms(median(clicks[:30])), "16 ms")
            report(f"Click on the first, which changes most, {label}", ms(median(clicks[30:])), "16 ms")


if __name__ == "__main__":
    main()
