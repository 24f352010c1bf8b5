"""The page, opened from a file in headless Chromium."""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from kubeplace.observation import heat_map, verdicts
from kubeplace.observation.outcome import state_of
from kubeplace.report.formats import html
from tests.builders import ZONE, apart, budget, cli, container, deployment, inputs, node, nodes, pod, table, write
from tests.report.every_block import report_of

EXAMPLES = Path(__file__).parents[3] / "examples"
PHONE = {"width": 390, "height": 700}
CLUSTER = [node("n1", zone="a"), node("n2", 8, zone="b"), node("n3", zone="b", taints=["gpu=true:NoSchedule"])]
WEB = deployment("web", 3, cpu=1, affinity=apart("web"))
MARKUP = "</script><img src=x onerror=alert(1)>\"'&amp;{{7*7}}<!--é"


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page. Any error, dialog, breach of the policy or request for another file fails the test."""
    context, file, faults = browser.new_context(offline=True), tmp_path / "page.html", []

    def show(text):
        file.write_text(text, "ascii")
        page = context.new_page()
        for event in ("pageerror", "console", "dialog"):
            page.on(event, faults.append)
        page.on("request", lambda request: request.url.startswith(file.as_uri()) or faults.append(request.url))
        page.goto(file.as_uri())
        page.locator("body.ready").wait_for()
        return page

    yield show
    context.close()
    assert faults == []


@pytest.fixture
def files(tmp_path):
    """The flags for a snapshot and manifests, whose files have names that a shell would split."""

    def files(snapshot, *manifests):
        applied = ["-f", write(tmp_path / "my app.json", *manifests)] if manifests else []
        return ["-s", write(tmp_path / "it's here.json", *snapshot), *applied]

    return files


@pytest.fixture
def run(show, files):
    return lambda arguments, *objects: show(cli(*arguments, *(files(*objects) if objects else ()), "-o", "html").stdout)


def card(page, name):
    return page.locator(".node", has=page.locator(f".name:text-is('{name}')"))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def pasted(page):
    """What is on the clipboard."""
    page.locator("#search").select_text()
    press(page, "ControlOrMeta+v")
    return page.locator("#search").input_value()


def rows(within):
    return [line.split("\t") for line in within.locator("tr:not([hidden])").all_inner_texts()]


def look(locator):
    """The sign before its text, and its colours."""
    return locator.evaluate(
        "e => [getComputedStyle(e, '::before').content, getComputedStyle(e).color, getComputedStyle(e).backgroundColor]"
    )


def test_it_opens_on_what_is_wrong_and_its_fix(run):
    page = run(["plan"], CLUSTER, WEB)
    expect(page.get_by_text("Deployment/web: 1 of 3 replicas cannot run")).to_be_in_viewport()
    expect(page.get_by_text("Tolerate gpu=true:NoSchedule: 3 of 3 run")).to_be_in_viewport()
    expect(page.locator(".zone h2")).to_have_text(["a1 node, 1 pod", "b2 nodes, 1 pod"])
    page.get_by_role("button", name="Show on the map").click()
    expect(card(page, "n1").locator(".why")).to_contain_text("Aalready runs a pod with app=web")
    expect(card(page, "n3").locator(".why")).to_have_text("Bhas the taint gpu=true:NoSchedule")
    expect(page.locator("#key")).to_contain_text("A2 node(s) didn't match pod anti-affinity rules")
    expect(page.locator("#details .steps th")).to_have_text(["3 nodes", "2 left", "0 left"])


def test_a_placed_pod_shows_why_its_node_won(run, files):
    given = [*nodes(3, cpu=4), node("big", 8)], deployment("api", 4, cpu=1)
    told = json.loads(cli("plan", "--explain", "api", *files(*given), "-o", "json").stdout)["explanations"]
    page = run(["plan"], *given)
    assert len(told) == 4
    for each in told:
        page.get_by_role("button", name=f"{each['name']} (").click()
        expect(page.locator("#details h3").first).to_have_text(f"Why {each['node']} won")
        shown = [f"{'★ ' if n['name'] == each['node'] else ''}{n['total']}" for n in each["nodes"]]
        expect(page.locator(".node .score")).to_have_text(shown)
        scored = {name.removesuffix(" ★"): int(fit) for name, _, fit, *_ in rows(page.locator(".scores"))[1:]}
        assert scored == {n["name"]: n["scores"]["NodeResourcesFit"] for n in each["nodes"]}


def test_a_pod_that_was_there_says_where_it_would_go_now(run):
    page = run(["plan"], [*CLUSTER, pod("api", on="n1", cpu=2), pod("db", on="n2", cpu=1)])
    card(page, "n1").locator(".pod").click()
    expect(page.locator("#details")).to_contain_text("With it lifted off n1, 2 of 3 nodes fit.n2 beats n1 by")
    expect(card(page, "n2").locator(".score")).to_contain_text("★")


def test_the_runner_up_is_one_whose_scores_were_kept(run):
    page = run(["plan"], [node("big", 16), *reversed(nodes(99))], deployment("api", cpu=1))
    page.locator(".row").click()
    page.locator("#details .pod").click()
    expect(page.locator("#details")).to_contain_text("big beats n41 by")


def test_the_address_holds_the_view(run):
    page = run(["plan"], [*CLUSTER, pod("api", on="n1")], pod("db", cpu=6))
    title = page.locator("#details > h2").first
    card(page, "n2").locator(".pod").click()
    page.get_by_role("button", name="n3", exact=True).first.click()
    page.get_by_role("link", name="Workloads").click()
    page.reload()
    expect(page.locator("#details")).to_contain_text("For dbA")
    address = page.url
    page.go_back()
    expect(title).to_have_text("db")
    page.go_back()
    expect(title).to_contain_text("Workloads")
    page.goto("about:blank")
    page.goto(address)
    expect(title).to_have_text("n3")
    page.get_by_role("button", name="Before").click()
    page.locator("#search").press_sequentially("app=api")
    expect(page.locator("#status")).to_have_text("Found 0 nodes and 1 pod")
    page.reload()
    expect(page.locator("#search")).to_have_value("app=api")
    expect(page.locator("#map .pod")).to_have_text(["api"])
    page.goto(address.partition("#")[0] + "#pod=gone&at=%")
    expect(page.locator("#status")).to_have_text("3 nodes, 2 pods")


def test_the_keyboard_copies_a_fixs_command(run, files):
    snapshot = [*CLUSTER, WEB]
    (web,) = json.loads(cli("plan", *files(snapshot), "-o", "json").stdout)["workloads"]
    page = run(["plan"], snapshot)
    page.get_by_role("button", name="Show on the map").focus()
    press(page, "Tab", "Tab", "Tab", "Enter")
    expect(page.locator(":focus")).to_have_text("Copied")
    assert pasted(page) == web["fixes"][0]["command"]


@table(
    {
        "a pod that plan placed": (["plan"], "api", "Deployment/api in shop, pod api-"),
        "a pod that check placed": (["check", "--scenario", "fit"], "api", "Deployment/api in shop, pod api-"),
        "a pod that a drain made": (["whatif", "drain", "n2"], "api", "Deployment/api in shop, pod api-"),
        "a pod of the snapshot": (["whatif", "cordon", "n2"], "old", "Pod/old in shop: goes to"),
    }
)
def test_the_command_that_a_pod_offers_runs(arguments, name, answer, run):
    snapshot = [*CLUSTER, pod("old", on="n1", namespace="shop")]
    page = run([*arguments, "-n", "shop", "--seed", 4], snapshot, deployment("api", cpu=1))
    page.locator("#map .pod", has_text=name).click()
    page.locator("#details .copy").last.click()
    program, *words = shlex.split(pasted(page))
    result = cli(*words)
    assert (program, words[-2:], result.exit_code) == ("kubeplace", ["--seed", "4"], 0)
    assert answer in result.stdout


def test_requests_are_exact_and_gpus_are_counted(run):
    gpu = "nvidia.com/gpu"
    training = pod("train", on="n1", containers=[container(cpu=3, memory="1100Mi", limits={gpu: 3})])
    page = run(["plan"], [node("n1", resources={gpu: "4"}), training], pod("api", cpu="1040m", memory="1G"))
    expect(card(page, "n1").locator(".gauge")).to_have_text(["CPU3 / 4", "Mem1100Mi / 8Gi", "GPU3 used, 1 free"])
    page.locator("#pending .pod").click()
    expect(page.locator("#details")).to_contain_text("Requests 1040m CPU, 1G memory")
    page.locator(".name").click()
    assert rows(page.locator(".room"))[1::3] == [["cpu", "3", "4", "1"], [gpu, "3", "4", "1"]]


def test_long_names_are_shown_whole(run):
    names = [f"gke-production-europe-west1-default-pool-8f3a2c1d-{end}" for end in ("9qpl", "m4tz", "x7k2")]
    page = run(["plan"], [node(name, zone=name[-1], cpu="3920m") for name in names])
    for name in names:
        expect(card(page, name).locator(".amount").first).to_have_text("0 / 3.92")
        assert card(page, name).locator(".name").evaluate("e => e.scrollWidth <= e.clientWidth")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_search_finds_a_pods_label_among_a_thousand_nodes_and_scrolls_to_it(run):
    wanted = pod("ledger", on="n1000", labels={"team": "payments"})
    page = run(["plan"], [*nodes(1000, "abcd"), node("n3x", taints=["gpu=true:NoSchedule"]), wanted])
    expect(page.locator("#map .tile")).to_have_count(1001)
    page.fill("#search", "TEAM=pay")
    expect(page.locator("#status")).to_have_text("Found 0 nodes and 1 pod")
    expect(card(page, "n1000").locator(".pod")).to_be_in_viewport(ratio=1)
    expect(page.locator("#search")).to_be_in_viewport()
    page.fill("#search", "gpu=true")
    expect(card(page, "n3x")).to_be_in_viewport()
    page.fill("#search", "(.*")
    expect(page.locator("#details")).to_contain_text("Nothing matches.")


def test_a_drain_shows_a_pods_old_node_and_its_new(run):
    page = run(["whatif", "drain", "n2"], CLUSTER, deployment("api", cpu=1))
    expect(card(page, "n2")).to_contain_text("cordoned")
    card(page, "n1").get_by_text("+api").click()
    expect(page.locator("#details .route")).to_have_text("n2 → n1")
    page.get_by_role("button", name="Before").click()
    expect(card(page, "n2").locator("[aria-current]")).to_have_text("\N{MINUS SIGN}api")
    page.locator("#details .route").get_by_text("n2").click()
    expect(page.locator("#details")).to_contain_text("Pods that leaven2 → n1")


def test_a_drains_table_has_every_pod(run):
    page = run(
        ["whatif", "drain", "old", "--no-fixes"], [node("old", resources={"pods": "2000"})], deployment("api", 1001)
    )
    removed = page.locator(".table", has_text="Pods removed")
    removed.locator("> button", has_text="Show all 1,001 rows").click()
    listed = rows(removed)[1:]
    assert (len(listed), {tuple(row[1:]) for row in listed}) == (1001, {("old", "evicted", "Pending")})
    removed.locator("input").fill(name := listed[-1][0])
    removed.get_by_text(name).click()
    expect(page.locator("#details .route")).to_have_text("old → Pending")


def test_check_and_audit_mark_failures_alike(run):
    check = run(["check"], nodes(3, "abc"), WEB, deployment("fine", 2))
    audit = run(["audit"], [*CLUSTER, pod("fine", on="n1"), pod("astray", on="n1", nodeSelector={ZONE: "b"})])
    failure = look(check.get_by_text("FAIL", exact=True).first)
    assert set(failure).isdisjoint(look(check.get_by_text("ok", exact=True).first))
    for page, failing in ((check, ["web"] * 3), (audit, ["astray"])):
        assert look(page.locator(".headline .badge").first) == failure
        expect(page.locator("#map .pod:has(.sign)")).to_have_text(failing)
        assert look(page.locator("#map .sign").first)[:2] == [failure[0], failure[2]]
    audit.locator("#map .pod", has_text="astray").click()
    expect(card(audit, "n1")).to_have_class("node refused")
    expect(audit.locator("#details .finding")).to_contain_text("evicting it would not help")


def test_a_failure_is_marked_though_its_finding_is_past_those_listed(run):
    strays = [pod(f"stray-{n}", on=f"n{n % 5 + 1}", nodeSelector={"disk": "ssd"}) for n in range(501)]
    page = run(["audit"], [*nodes(5), *strays])
    expect(page.locator("#findings")).to_contain_text("and 1 more finding")
    page.fill("#search", "stray-500")
    expect(page.locator("#details .pod .sign.error")).to_have_count(1)


def test_on_a_phone_nothing_covers_the_focus(run):
    page = run(["plan"], nodes(9), deployment("api", 9, affinity=apart("api")))
    page.set_viewport_size(PHONE)
    uncovered = """() => {
      const focused = document.activeElement, { x, y, width, height } = focused.getBoundingClientRect();
      return [y + 2, y + height - 2].every((top) => focused.contains(document.elementFromPoint(x + width / 2, top)));
    }"""
    for key in ["/", "Tab", *["ArrowDown"] * 9, "Enter", *["ArrowDown"] * 8, "Enter", *["ArrowUp"] * 12, "End", "Tab"]:
        press(page, key)
        assert page.evaluate(uncovered), key
    expect(page.locator("#details h3").first).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_keyboard_reaches_everything(run):
    page = run(["plan"], [*CLUSTER, pod("api", on="n2")], pod("db", cpu=6))
    focused = page.locator(":focus")
    press(page, "/", "d", "b", "Enter")
    expect(focused).to_contain_text("Pod/db")
    press(page, "Escape", "/", "Tab", "Tab")
    expect(focused).to_have_text("n2")
    press(page, "ArrowDown", "ArrowRight", "Enter")
    expect(page.locator("#details > h2")).to_have_text("db")
    expect(focused).to_have_text("+db")
    press(page, "End", "Enter")
    expect(page.locator("#details")).to_contain_text("n3 has the taint gpu=true:NoSchedule")
    press(page, "d", "Tab", "Enter")
    expect(page.locator(".refused")).to_have_count(0)
    press(page, "d", "b")
    expect(focused).to_have_text("n3")
    expect(page.locator("#map .pod")).to_have_text(["api"])


def test_an_unknown_answer_is_marked_wherever_its_workload_shows(run):
    page = run(["plan"], CLUSTER, deployment("batch", schedulerName="volcano"), deployment("api"))
    for selector in ("h1 .badge", "#pending .sign", ".row .sign", "td .badge.unknown"):
        assert look(page.locator(selector))[0] == '"?"'
    page.locator("#pending .pod").click()
    expect(page.locator("#details")).to_contain_text("The answer is unknown for 1 workload")


def test_a_diff_shows_both_sides(run, tmp_path):
    base = write(tmp_path / "base.json", deployment("web", 2, cpu=1, affinity=apart("web")))
    page = run(["diff", "--base", base, "--scenario", "fit"], CLUSTER, WEB)
    assert rows(page.locator(".table"))[1:] == [["Deployment/web", "fit", "ok", "FAIL", "worse"]]
    expect(page.locator("#map .pod")).to_have_count(3)
    page.get_by_role("button", name="Before").click()
    expect(page.locator("#map .pod")).to_have_text(["web", "web"])


def test_an_upgrade_shows_its_steps_and_its_new_nodes(run):
    held = deployment("held", nodeSelector={ZONE: "b"}), budget("held", minAvailable=1)
    page = run(["whatif", "upgrade"], nodes(3, "abc"), deployment("api", nodeSelector={ZONE: "a"}), *held)
    assert rows(page.locator(".table").first)[1:] == [
        ["1", "n1", "replaced", "1", "n1-new"],
        ["2", "n2", "blocks", "0", "-"],
        ["3", "n3", "not reached", "0", "-"],
    ]
    expect(page.locator("#findings ol").first).to_be_visible()
    expect(card(page, "n1-new").locator(".tag")).to_have_text("new")
    page.locator("#removed").get_by_text("n1").click()
    expect(card(page, "n1").locator(".tag")).to_have_text("removed")
    expect(page.locator("#details .route")).to_have_text("n1 → n1-new")


def test_scale_down_says_what_holds_a_node(run):
    page = run(["whatif", "scale-down", "-s", EXAMPLES / "autoscaled/cluster.yaml"])
    expect(page.locator("#removed .link")).to_have_text(["node-4"])
    card(page, "node-3").locator(".name").click()
    expect(page.locator("#details .finding")).to_contain_text("NotEnoughPdb node-3 stays")


def test_rebalance_marks_the_pod_to_move(run):
    page = run(["rebalance", "-s", EXAMPLES / "rebalance/cluster.yaml"])
    expect(page.locator("#findings pre")).to_contain_text("pods/web-0/eviction")
    page.get_by_text("→web").click()
    expect(page.locator("#details .route")).to_have_text("node-1 → node-2")


@table({"some size": (3, 2, "2 nodes run everything"), "none, and so no map": (9, 0, "runs on none of the nodes")})
def test_size_draws_the_cluster_that_it_found(cpu, cards, words, run):
    page = run(["size"], nodes(1), deployment("api", 2, cpu=cpu))
    expect(page.get_by_text(words)).to_be_visible()
    expect(page.locator(".node")).to_have_count(cards)


def test_light_and_dark(run):
    page = run(["plan"], CLUSTER)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 23)")
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")


def test_markup_in_names_and_messages_stays_text(show):
    tainted = node(MARKUP, zone=MARKUP, labels={MARKUP: MARKUP}, taints=[f"k={MARKUP}:NoSchedule"])
    snapshot = [tainted, pod(MARKUP, namespace=MARKUP, labels={MARKUP: "1"}), pod(MARKUP + "2", on=MARKUP)]
    page = show(html.render(report_of(MARKUP, state_of(inputs(snapshot).simulation()))))
    page.locator("#pending .pod").click()
    page.reload()
    for selector in ("#details > h2", "#details li pre", ".name", "#caveats li", "#table-1 td"):
        expect(page.locator(selector).first).to_have_text(MARKUP)
    expect(page.locator("#details .finding code")).to_have_text(MARKUP)
    expect(page.locator(".node .why")).to_have_text(f"Ahas the taint k={MARKUP}:NoSchedule")
    assert shlex.split(page.locator("#details pre").last.text_content())[3] == f"{MARKUP}/Pod/{MARKUP}"
    page.locator(".name").click()
    expect(page.locator(".facts").last).to_contain_text(f"{MARKUP}={MARKUP}")
    page.fill("#search", MARKUP)
    expect(page.locator("#status")).to_have_text("Found 1 node and 2 pods")
    expect(page).to_have_title(f"kubeplace plan: {MARKUP}")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_a_large_cluster_folds_and_says_what_it_left_out(run, monkeypatch):
    monkeypatch.setattr(verdicts, "MOST_CELLS", 200)
    monkeypatch.setattr(heat_map, "MOST_WHOLE", 0)
    monkeypatch.setattr(heat_map, "MOST_DECISIONS", 30)
    page = run(["plan"], nodes(200, "ab"), deployment("big", cpu=9), deployment("web", 30), deployment("api", 2))
    expect(page.locator(".node")).to_have_count(0)
    expect(page.locator("#left-out")).to_contain_text("all node verdicts for 2 of 33 pods")
    page.locator("#pending .pod").click()
    assert page.locator(".tile.refused").all_text_contents() == ["A"] * 200
    page.fill("#search", "web")
    expect(page.locator(".tile.lit")).to_have_count(30)
    page.locator("#details .more").click()
    expect(page.locator("#details .pod")).to_have_count(30)
    page.locator("#details .pod").last.click()
    expect(page.locator("#details")).to_contain_text("When it was placed, 200 of 200 nodes fit.")
    expect(page.locator(".tile.wins")).to_have_text("★")
    page.fill("#search", "api")
    expect(page.locator(".tile.lit")).to_have_count(2)
    page.locator(".node .pod:not(.dim)").first.click()
    expect(page.locator("#details")).to_contain_text("kubeplace plan --explain default/Pod/api-")


def test_an_empty_cluster(run):
    page = run(["plan"], [], pod("lonely"))
    expect(page.locator("#map")).to_contain_text("There are no nodes.")
    page.locator("#pending .pod").click()
    expect(page.locator("#details")).to_contain_text("no nodes available")
