import io
import shutil

import numpy as np
import pytest
from matplotlib.figure import Figure

import saltus

NASTY = ["<b>x</b>", "[red]", "$x^$", "=1+1", "</style><script>document.title=1</script>", "北京"]


@pytest.fixture(scope="module")
def report():
    rng = np.random.default_rng(0)

    def table(shift):
        columns = {name: rng.normal(shift, 1, 2000) for name in [*NASTY, *"abcdefghij"]}
        return columns | {
            "label": rng.choice(NASTY[shift:], 2000),
            "spend": np.where(
                rng.random(2000) < 0.2 + shift / 5, -999 * shift, rng.lognormal(size=2000)
            ),
            "gaps": np.where(rng.random(2000) < shift / 5, np.nan, rng.poisson(2, 2000)),
            "constant": np.full(2000, shift),
            "shop": rng.choice(NASTY, 2000),
        }

    return saltus.compare(table(1), table(0), joint=True, by="shop")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


def test_the_page_in_a_browser(report, browser, tmp_path):
    report.to_html(path := tmp_path / "page.html")
    assert path.stat().st_size < 10**6
    papers = set()
    for width, scheme in ((1200, "light"), (360, "dark")):
        page, noise = (
            browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme),
            [],
        )
        page.on("request", lambda request, noise=noise: noise.append(request.url))
        page.on("console", lambda message, noise=noise: noise.append(message.text))
        page.goto(path.as_uri())
        assert noise == [path.as_uri()]
        assert page.inner_text("h1").startswith("20 of 20 columns changed")
        assert page.locator("svg").count() == 21
        assert page.locator("script").count() == 0
        assert set(NASTY) <= set(page.locator(".ranking a").all_inner_texts())
        assert set(NASTY[:4]) <= set(page.locator("svg text").all_text_contents())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        papers.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(papers) == 2
    assert page.pdf().startswith(b"%PDF")


@pytest.mark.filterwarnings("ignore:Glyph")
def test_every_result_plots_and_shows_in_a_notebook(report, rng):
    x = rng.normal(size=(500, 2))
    results = [
        report,
        report.groups["[red]"],
        report.joint,
        *report.compared[:5],
        report["label"],
        report["$x^$"],
    ]
    results += [saltus.mutual_information(*x.T), saltus.divergence(x, x, scheme=saltus.Tree())]
    for result in results:
        assert "<b>x" not in result._repr_html_()
        assert result.to_frame().width > 3
    for result in [*results, saltus.Density(x[:, 0]), saltus.SequentialKDE().update(x[:, 0])]:
        figure = Figure()
        assert result.plot(figure.subplots()).has_data()
        figure.savefig(io.BytesIO(), format="svg")
