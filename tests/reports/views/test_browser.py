"""The pages in Chromium and in Firefox, used as a reader would. Each browser starts once."""

import base64
import json
import re
import shutil
import subprocess
import unicodedata
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec
import pytest
from matplotlib.image import imsave
from msgspec.structs import replace

from reports.records.experiment import read_result
from reports.records.findings import Row
from reports.records.report import Definition, Proof
from reports.reproduce.output import write_page
from reports.views.page import page

PROGRAMS = {"chromium": ["chromium", "chromium-browser"], "firefox": ["firefox-esr", "firefox"]}
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
PATIENCE = 120  # seconds, for a busy machine
A4 = {"width": 21.0, "height": 29.7}  # cm


class Firefox:
    """The few methods of Playwright's page that the tests use, over WebDriver BiDi: it cannot drive a stock Firefox."""

    def __init__(self, socket, events):
        self.socket, self.events = socket, events
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]
        watched = ["log.entryAdded", "browsingContext.userPromptOpened", "network.beforeRequestSent"]
        self.send("session.subscribe", events=watched, contexts=[self.context])

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(PATIENCE)))["type"] == "event":
            if not is_local(message["params"].get("request", {}).get("url", "")):
                self.events.append(message)
        assert message["type"] == "success", message
        return message["result"]

    def goto(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def set_viewport_size(self, size):
        self.send("browsingContext.setViewport", context=self.context, viewport=size)

    def evaluate(self, function, argument=None):
        call = f"(async () => JSON.stringify(await ({function})({json.dumps(argument)}) ?? null))()"
        answer = self.send("script.evaluate", expression=call, target={"context": self.context}, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def click(self, selector):
        x, y = self.evaluate(
            """selector => {
                const target = document.querySelector(selector);
                target.scrollIntoView({block: "nearest"});
                const box = target.getBoundingClientRect();
                return [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);
            }""",
            selector,
        )
        steps = [
            {"type": "pointerMove", "x": x, "y": y},
            *({"type": f"pointer{w}", "button": 0} for w in ("Down", "Up")),
        ]
        self.send(
            "input.performActions", context=self.context, actions=[{"type": "pointer", "id": "m", "actions": steps}]
        )

    def reload(self):
        self.send("browsingContext.reload", context=self.context, wait="complete")

    @property
    def keyboard(self):
        return self

    def press(self, chord):
        keys = [{"Shift": "\ue008", "Tab": "\ue004", "Enter": "\ue007"}.get(key, key) for key in chord.split("+")]
        steps = [{"type": "keyDown", "value": key} for key in keys] + [{"type": "keyUp", "value": key} for key in keys]
        self.send("input.performActions", context=self.context, actions=[{"type": "key", "id": "k", "actions": steps}])

    def pdf(self, format):
        return base64.b64decode(
            self.send("browsingContext.print", context=self.context, page={"A4": A4}[format])["data"]
        )


def is_local(url):
    return url.startswith(("file:", "data:"))


@contextmanager
def firefox(program, events, profile):
    client = pytest.importorskip("websockets.sync.client")
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);\n')  # so that it calls no one
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with client.connect(
                f"{address}/session", proxy=None, max_size=None, open_timeout=PATIENCE, ping_interval=None
            ) as socket:
                yield Firefox(socket, events)
        finally:
            process.terminate()


@contextmanager
def chromium(program, events, profile):
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=program).new_page(offline=True)
        tab.set_default_timeout(1000 * PATIENCE)
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda what: events.append(what))
        tab.on("request", lambda request: is_local(request.url) or events.append(request.url))
        yield tab
        tab.context.browser.close()


@pytest.fixture(scope="module")
def running():
    """The browsers that have been started, each with a tab and the list of what it logged or requested."""
    with ExitStack() as stack:
        yield stack, {}


@pytest.fixture(params=PROGRAMS)
def browser(request, running, tmp_path_factory):
    (stack, tabs), name = running, request.param
    if name not in tabs:
        program = next(filter(None, map(shutil.which, PROGRAMS[name])), None)
        if program is None:
            pytest.skip(f"needs {PROGRAMS[name][0]} on PATH")
        events, start = [], {"chromium": chromium, "firefox": firefox}[name]
        tabs[name] = stack.enter_context(start(program, events, tmp_path_factory.mktemp(name))), events
    return tabs[name]


@pytest.fixture
def visit(browser, tmp_path):
    """Open a file, or a record's page. Afterwards, it must have logged nothing and asked for nothing."""
    tab, events = browser
    events.clear()

    def open_page(subject, size=DESKTOP):
        path = subject if isinstance(subject, Path) else tmp_path / "report.html"
        if path is not subject:
            path.write_text(subject if isinstance(subject, str) else page(subject), encoding="utf-8")
        tab.set_viewport_size(size)
        tab.goto(path.as_uri())
        return tab

    yield open_page
    assert events == []


@pytest.fixture(scope="module")
def whole(sample, varied):
    """A record with every section, and its page."""
    own = {claim.id for claim in varied.claims}
    row = Row("note-7", "Appendix Z", "The Fejér kernel is positive in 2-D.", "not checked", (), "It is classical.")
    findings = replace(sample.findings, catalogue=(*sample.findings.catalogue, row))
    report = replace(sample, claims=[*varied.claims, *(c for c in sample.claims if c.id not in own)], findings=findings)
    return report, page(report)


def each(tab, selector, expression="it.textContent"):
    """Evaluate an expression in `it` for each element that the selector matches."""
    return tab.evaluate(f"selector => [...document.querySelectorAll(selector)].map(it => {expression})", selector)


def visible(tab, selector, expression="it.textContent"):
    return [value for value in each(tab, selector, f"it.checkVisibility() ? {expression} : null") if value is not None]


def shown(tab):
    return visible(tab, ".claim", "it.id.slice('claim-'.length)")


def enter(tab, selector, value):
    each(tab, selector, f"(it.value = {json.dumps(value)}, it.dispatchEvent(new Event('input', {{bubbles: true}})))")


def top(tab, selector):
    """Where an element stands in the window, once the page has settled."""
    tab.evaluate("() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done())))")
    return each(tab, selector, "it.getBoundingClientRect().top")[0]


def travel(tab, command):
    tab.evaluate(f"() => new Promise(done => {{ addEventListener('hashchange', () => done()); {command}; }})")


def test_the_page_and_its_filters(visit, whole):
    report, html = whole
    tab = visit(html)
    assert shown(tab) == [claim.id for claim in report.claims]
    assert top(tab, ".answers") < DESKTOP["height"]
    assert len(visible(tab, "figure svg")) == 4
    assert visible(tab, "#claim-theorem-4 .statement math")
    assert "$" not in each(tab, "#claims", "it.innerText")[0]
    assert set(each(tab, "[href^='#']", "it.getAttribute('href').slice(1)")) <= set(each(tab, "[id]", "it.id"))

    enter(tab, "#outcome", "refuted")
    assert shown(tab) == [claim.id for claim in report.claims if claim.outcome == "refuted"]
    enter(tab, "#evidence", "empirical")
    assert shown(tab) == ["hypothesis-1-2d"]
    tab.click(".filters .clear")
    enter(tab, "#proof", "proved")
    assert shown(tab) == ["lemma-5", "theorem-4-2d"]


def test_a_link_shows_a_claim_that_is_filtered_out_and_back_returns(visit, whole):
    tab = visit(whole[1])
    enter(tab, "#outcome", "refuted")
    refuted, link = shown(tab), "#claim-theorem-4-2d .measures a[href='#claim-lemma-5']"
    each(tab, link, "it.scrollIntoView({block: 'center'})")
    place = top(tab, link)
    for _ in range(2):
        tab.click(link)
        assert shown(tab) == ["lemma-5", *refuted]
        assert 0 < top(tab, "#claim-lemma-5") < 200
        enter(tab, "#outcome", "holds")
        travel(tab, "history.back()")
        assert top(tab, link) == pytest.approx(place, abs=2)
        assert (shown(tab), each(tab, "#outcome", "it.value")) == (refuted, ["refuted"])

    travel(tab, "location.hash = '#claim-lemma-15'")  # as if it were typed
    assert 0 < top(tab, "#claim-lemma-15") < 200
    tab.click("nav a[href='#catalogue']")
    assert 0 < top(tab, "#catalogue") < 200


def test_a_reload_keeps_the_place_and_the_filters(visit, whole):
    tab = visit(whole[1])
    enter(tab, "#outcome", "refuted")
    tab.click("#errata a[href='#claim-slip']")
    top(tab, "#errata")
    travel(tab, "history.back()")
    top(tab, "#errata")
    each(tab, "#claim-lemma-5-2d", "it.scrollIntoView({block: 'center'})")
    place, refuted = top(tab, "#claim-lemma-5-2d"), shown(tab)
    tab.reload()
    assert top(tab, "#claim-lemma-5-2d") == pytest.approx(place, abs=2)
    assert shown(tab) == refuted


FOCUS = """() => {
    const it = document.activeElement, [box] = it.getClientRects();
    const onTop = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    const ring = it.matches("svg a") ? it.querySelector("rect") : it;
    it.dataset.reached = "";
    const isMarked = getComputedStyle(it).outlineStyle !== "none" || getComputedStyle(ring).strokeWidth === "3px";
    return it.contains(onTop) && isMarked ? "" : it.outerHTML.slice(0, 200);
}"""
CONTROLS = "a[href]:not([tabindex]), button, input, select, summary"


@pytest.mark.parametrize(("chord", "start"), [("Tab", 0), ("Shift+Tab", -1)])
def test_the_keyboard_reaches_every_control_and_shows_where_it_is(visit, varied, chord, start):
    tab = visit(replace(varied, claims=[varied.claims[0], varied.claims[5]]), {"width": 900, "height": 400})
    count = len(visible(tab, CONTROLS))
    tab.evaluate(
        f"() => [...document.querySelectorAll('{CONTROLS}')].filter(it => it.checkVisibility()).at({start}).focus()"
    )
    for _ in range(count - 1):
        tab.keyboard.press(chord)
        assert tab.evaluate(FOCUS) == ""
    assert len(each(tab, "[data-reached]")) == count - 1


def test_the_focus_follows_a_link_and_comes_back(visit, varied):
    lemma = replace(varied.claims[0], proof=replace(varied.claims[0].proof, uses=["B.cost"]))
    definitions = [Definition(file=f"statements/{file}.v", name="cost", text="cost") for file in "AB"]
    tab = visit(replace(varied, claims=[lemma, *varied.claims[1:]], definitions=definitions))
    for link, target in {"#errata a[href='#claim-slip']": "#claim-slip", ".uses a": "[id='coq-B.cost']"}.items():
        each(tab, link, "it === document.querySelector(selector) && it.focus()")
        tab.keyboard.press("Enter")
        assert 0 < top(tab, target) < DESKTOP["height"]
        assert visible(tab, target, "it === document.activeElement") == [True]
        travel(tab, "history.back()")
        top(tab, link)
        assert each(tab, link, "it === document.activeElement")[0]


def test_the_page_stays_put_while_the_focus_moves_among_the_filters(visit, whole):
    tab = visit(whole[1])
    each(tab, "#claim-slip", "it.scrollIntoView()")
    place = top(tab, "#claim-slip")
    each(tab, "#search", "it.focus({preventScroll: true})")
    for _ in range(2):
        tab.keyboard.press("Tab")
    assert top(tab, "#claim-slip") == place


def test_the_filters_count_as_the_summary_does(visit, varied):
    tab = visit(varied)
    enter(tab, "#source", "paper")
    enter(tab, "#outcome", "refuted")
    assert each(tab, "#shown") == ["2 of 10 claims (and 1 counted with another)"]
    assert each(tab, ".questions .refuted .figure b") == ["2"]


def test_a_search_finds_a_number_in_a_list(visit, record, result):
    places = {
        "list": "Lemmas 2, 3 and 17(b) and Theorems 11 and 12",
        "range": "Lemmas 5 and 7 to 9",
        "eqs": "Eqs. 7 and 8",
    }
    tab = visit(record(*(result(id, place=place) for id, place in places.items()), result("part", place="Lemma 17(a)")))
    for query, ids in {
        "Lemma 3": ["list"],
        "lemma 17b": ["list"],
        "Lemma 17": ["list", "part"],
        "Lemma 17 (a)": ["part"],
        "Theorem 12": ["list"],
        "Lemma 12": [],
        "Lemma 8": ["range"],
        "eq. 8": ["eqs"],
    }.items():
        enter(tab, "#search", query)
        assert shown(tab) == ids, query


def test_search(visit, whole):
    tab = visit(whole[1])

    def found(query):
        enter(tab, "#search", query)
        return {*shown(tab), *visible(tab, ".entry small")}

    assert found("Fejer") >= {"lemma-5", "note-7"}
    assert found("2-D") == found("2d") >= {"theorem-4-2d", "lemma-5-2d", "note-7"}
    assert "shipped" not in found("2-D")
    assert found("LEMMA-5-2d") >= {"lemma-5-2d"}
    for query in ("Lemma 5", "lemma5"):
        assert found(query) & {"lemma-5", "lemma-15", "shipped"} == {"lemma-5"}
    assert not visible(tab, "#nothing")
    assert not found("Lemma 1") & {"lemma-13", "lemma-15"}
    assert found("(zebra[") == set()
    tab.click("#nothing button")
    assert (len(shown(tab)), each(tab, "#search", "it.value")) == (len(whole[0].claims), [""])


CLIPPED = """() => [document.documentElement, ...document.querySelectorAll("body *")]
    .filter(each => each === document.documentElement || getComputedStyle(each).overflowX !== "visible")
    .filter(each => each instanceof HTMLElement && each.scrollWidth > each.clientWidth + 1)
    .map(each => each.outerHTML.slice(0, 200))"""


def test_nothing_is_clipped_on_a_phone(visit, whole):
    tab = visit(whole[1], PHONE)
    each(tab, "details", "it.open = true")
    assert tab.evaluate(CLIPPED) == []
    tab.click(".enlarge input")
    assert each(tab, "#graph svg", "it.clientWidth") == each(tab, "#graph svg", "it.viewBox.baseVal.width")


def test_nothing_is_clipped_between_a_phone_and_a_desktop(visit, whole):
    tab = visit(whole[1])
    each(tab, "details", "it.open = true")
    for width in (577, 801, 900, 993, 1121):  # mostly just above where the layout changes
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate(CLIPPED) == [], width


def test_proofs_are_beside_their_claims_and_a_failed_one_is_red(visit, varied, result):
    failed = result("broken", proof=Proof(theorems=["t"], scope="all sizes", status="failed"))
    tab = visit(replace(varied, claims=[*varied.claims, failed]))
    assert (
        each(tab, "#claim-lemma-5 .beside > *", "it.offsetTop")[1]
        < each(tab, "#claim-lemma-5 .statement", "it.offsetTop + it.offsetHeight")[0]
    )

    def colour(selector, name="color"):
        return each(tab, selector, f"getComputedStyle(it).{name}")[0]

    red = colour(".trouble")
    assert red == colour("#claim-broken .coq b") == colour(".index .proof-failed") != colour("#claim-lemma-5 .coq b")
    assert red == colour("#graph [data-id=broken] rect", "stroke")
    assert colour("#graph [data-id=lemma-5] rect", "fill") != colour("#graph [data-id=shipped] rect", "fill")
    (legend,) = visible(tab, ".legend")
    assert all(key in legend for key in ("holds", "refuted", "failed", "proved in Coq", "partly", "not rechecked"))


SPLIT_NUMBERS = r"""root => {
    const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), range = new Range(), split = [];
    while (texts.nextNode()) for (const number of texts.currentNode.data.matchAll(/\d+/g)) {
        range.setStart(texts.currentNode, number.index);
        range.setEnd(texts.currentNode, number.index + number[0].length);
        if (range.getClientRects().length > 1) split.push(number[0]);
    }
    return split;
}"""


def test_no_count_breaks_across_lines(visit, record, result):
    # The page takes the reader's fonts, so three digits here stand for two in a wide one.
    tab = visit(record(*(result(f"claim-{n}") for n in range(200))))
    for width in (1280, 700, 360):
        tab.set_viewport_size({"width": width, "height": 800})
        assert each(tab, ".cover", f"({SPLIT_NUMBERS})(it)") == [[]]


def test_text_stays_text_in_the_browser(visit, marked_up, markup):
    tab = visit(marked_up)
    assert (len(each(tab, "script")), len(each(tab, "img"))) == (1, 0)
    (text,) = each(tab, "body")
    assert text.count(markup) == text.count("alert(1)") > 10


def printed(tab, folder):
    """The words on the A4 pages."""
    if shutil.which("pdftotext") is None:
        pytest.skip("needs pdftotext: apt-get install poppler-utils")
    (folder / "print.pdf").write_bytes(tab.pdf(format="A4"))
    text = subprocess.check_output(["pdftotext", folder / "print.pdf", "-"], encoding="utf-8")
    return " ".join(unicodedata.normalize("NFKC", text).split())  # without ligatures


def test_the_print_is_whole_and_says_if_it_is_filtered(visit, varied, result, tmp_path):
    row = [result(f"box-number-{n}-end", rests_on=["lemma-5"]) for n in range(30)]
    tab = visit(replace(varied, claims=[*varied.claims, *row]))
    text = printed(tab, tmp_path)
    assert all(claim.id in text.partition("What rests on what")[2] for claim in row)
    assert "9 listed inputs decided" in text
    assert "filtered" not in text
    assert each(tab, "details[open]") == []
    enter(tab, "#outcome", "refuted")
    assert "This copy is filtered (outcome: refuted). It shows 3 of 40 claims (and 1 counted with another)." in printed(
        tab, tmp_path
    )


@pytest.fixture
def experiments(tmp_path):
    """Write reproduce.html for a stored record that has every column."""

    def write(**changes):
        stored = read_result(Path(__file__).parents[2] / "samples" / "reproduce-v2.json")
        row = stored.rows[0]
        trials = [replace(row.trials[0], outlier=True, weight_norm=norm) for norm in (123.4, 567.8)]
        rows = [replace(row, variant=name, trials=trials, agrees="unstable") for name in ("protocol", "normalised")]
        (tmp_path / "table1.json").write_bytes(msgspec.json.encode(replace(stored, rows=rows, **changes)))
        imsave(tmp_path / "table1.png", [range(1200)])
        return write_page(tmp_path)

    return write


def test_the_experiments_page_flags_a_short_run_and_fits_a_phone_and_a4(visit, experiments, tmp_path):
    assert 'class="shortened"' not in experiments(quick=False, shortened=False).read_text()
    assert "A shortened run." in experiments(quick=False, shortened=True).read_text()
    tab = visit(experiments(quick=True, shortened=True), PHONE)
    assert "A --quick run." in visible(tab, "#table1")[0]
    for width in (360, 897, 1121):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate(CLIPPED) == [], width
    assert printed(tab, tmp_path).count("567.8") == 2  # the last column


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)  # only it can be told to prefer the dark
def test_the_experiments_page_in_the_dark(visit, experiments):
    tab = visit(experiments())
    tab.emulate_media(color_scheme="dark")
    ground = tab.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number)")
    tab.emulate_media(color_scheme="light")
    assert len(ground) == 3
    assert max(ground) < 64
