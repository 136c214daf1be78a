"""Drives pages in headless Chromium."""

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from tests.report.browser import chromium

MARKUP = "</script><script>document.title='ran'</script><b>"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, report, address=""):
        self.driver.get("about:blank")
        self.driver.get(f"{report.path.as_uri()}#{address}")

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.driver.execute_script(script, selector)

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def hover(self, producer, consumer):
        row = self.texts(".rowheader").index(producer) + 2
        column = self.texts(".columnheader").index(consumer) + 2
        cell = self.find(f'[aria-rowindex="{row}"] [aria-colindex="{column}"]')
        ActionChains(self.driver, duration=0).move_to_element(cell).perform()
        return cell

    def shows(self, selector, text):
        WebDriverWait(self.driver, 10, 0.05).until(lambda _: self.texts(selector) == [text])


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture
def page(driver):
    yield Page(driver)
    assert driver.get_log("browser") == []


@pytest.fixture(scope="module")
def tern(gcc_tern, tmp_path_factory):
    return gcc_tern.report(tmp_path_factory.mktemp("report") / "tern.html")


def test_hovering_shows_guard_via_and_line(page, tern, gcc_tern):
    page.open(tern, "cpu=tern2")
    assert page.hover("mul", "store").text == "1–3"  # noqa: RUF001
    page.shows("#detail h2", "tern2_mul → tern2_store")
    rows = gcc_tern.pair_latency("tern2_mul", "tern2_store")
    assert page.texts("#detail .cycles") == ["1", "3"]
    for text, row in zip(page.texts(".cases > li"), rows, strict=True):
        assert (row.when or "otherwise") in text
        assert f"via {row.via}" in text
        assert row.where in text


def test_switching_the_cpu_changes_the_map_and_the_address(page, tern):
    page.open(tern)
    assert page.hover("div", "alu").text == "18"
    Select(page.find("#cpu")).select_by_visible_text("tern2")
    assert page.hover("div", "alu").text == "12"
    assert page.find("h1").text == "gcc/tern tern2"
    assert "cpu=tern2" in page.driver.current_url


def test_the_keyboard_reaches_everything(page, tern):
    page.open(tern, "cpu=tern2")
    page.press("/", "load", Keys.TAB, Keys.TAB, Keys.TAB, Keys.HOME, Keys.RIGHT)
    assert page.driver.switch_to.active_element == page.find("#grid")
    assert page.find("#chosen").text == "3"
    assert page.find("#detail h2").text == "tern2_load → tern2_shift"
    page.find("#latencies-tab").send_keys(Keys.RIGHT)
    page.press("/", "fdiv")
    assert page.texts(".diagram h2 code") == ["tern2_fdiv_single", "tern2_fdiv_double"]


def test_search_order_and_the_link_to_a_diagram(page, tern):
    page.open(tern, "cpu=tern2&tab=instructions")
    Select(page.find("#order")).select_by_value("latency")
    assert page.texts("tbody td b")[0] == "17"
    page.find("#instructions input").send_keys("MULSI3")
    assert page.texts("tbody th code") == ["mulsi3"]
    assert page.texts("tbody .number")[:2] == ["3", "3"]
    page.find("tbody .link").click()
    assert page.texts(".diagram h2 code") == ["tern2_mul"]
    assert page.find(".diagram .bar").size["width"] > 10
    page.press("nonesuch")
    assert page.find("#units .empty").text == "Nothing matches the search."


def test_llvm_models_of_both_kinds_are_drawn(page, both_terns, tmp_path):
    report = both_terns.report(tmp_path / "both.html")
    for cpu, noun in (("tern1", "itinerary classes"), ("tern2", "reads")):
        page.open(report, f"source=llvm/Tern&cpu={cpu}")
        assert page.find("#map-status").text.endswith(noun)
        assert page.texts(".row .rule")
    page.find(".row .rule").click()
    assert "via read-advance" in page.find("#detail .cases").text
    assert page.find("#detail .cases .place").text.startswith("TernSched2.td:")
    page.find("#instructions-tab").click()
    page.find('#instructions [aria-label="Next page"]').click()
    assert page.find("#instructions .status").text.startswith("51")
    assert len(page.texts("tbody")) == 50


def test_a_large_map_draws_only_what_is_in_sight(page, described, tmp_path):
    values = [f"t{number}" for number in range(150)]
    text = f'(define_attr "type" "{",".join(values)}" (const_string "t0"))(define_cpu_unit "u")'
    for number, value in enumerate(values):
        text += f'\n(define_insn_reservation "{value}" {number} (eq_attr "type" "{value}") "u")'
    page.open(described(text).report(tmp_path / "large.html"))
    assert page.texts(".columnheader") == ["all 150"]
    page.find("#fold").click()
    page.find("#grid").send_keys(Keys.CONTROL, Keys.END)
    assert page.find("#detail h2").text == "t149 → t149"
    assert page.find("#chosen").is_displayed()
    assert len(page.texts(".row .cell")) < 2000


def test_markup_in_names_stays_text(page, described, tmp_path):
    text = f"""
    (define_attr "type" "a,b" (const_string "a"))
    (define_cpu_unit "u")
    (define_insn_reservation "r{MARKUP}" 2 (eq_attr "type" "a") "u")
    (define_insn_reservation "hidden{MARKUP}" 3 (eq_attr "type" "a") "u")
    (define_bypass 1 "r*" "r*" "g{MARKUP}")
    (define_insn "i{MARKUP}" [(const_int 0)] "" "nop")
    """
    page.open(described(text, "<script>/<script>.md").report(tmp_path / "markup.html"))
    assert "<script>" in page.find("h1").text
    assert f"if g{MARKUP}" in page.find("#detail").text
    for tab, name in (("units", "r"), ("instructions", "i"), ("findings", "hidden")):
        page.find(f"#{tab}-tab").click()
        assert name + MARKUP in page.find(f"#{tab}").text
    assert len(page.texts("script")) == 2
    assert page.driver.title.endswith("mddb")


def test_a_narrow_window_does_not_scroll_sideways(page, tern):
    metrics = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    try:
        for tab in ("latencies", "units", "instructions", "findings"):
            page.open(tern, f"tab={tab}")
            assert page.driver.execute_script("return document.documentElement.scrollWidth") <= 360
    finally:
        page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
