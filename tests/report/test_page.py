import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright
from projects import eventually, spoil

from jevctl.controller.workspace import Workspace
from jevctl.report.chronicle import read_chronicle
from jevctl.report.curves import curves_of


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        offline = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=program, args=offline, timeout=120_000)


@pytest.fixture
def opened(browser, tmp_path):
    """Writes a project's report and opens it. Leaving, it demands a silent console, no request, and no dead link."""

    @contextmanager
    def open_report(project, *flags):
        file, heard = tmp_path / "report.html", []
        assert "Warning" not in project.run("report", "--out", file, *flags).stderr
        with browser.new_page(viewport={"width": 1120, "height": 900}) as page:
            page.on("console", lambda message: heard.append(message.text))
            page.on("pageerror", lambda error: heard.append(str(error)))
            page.on("request", lambda request: heard.append(request.url))
            page.set_default_timeout(120_000)
            page.goto(file.as_uri())
            page.wait_for_load_state("networkidle")
            yield page
            links = "links => links.map(link => link.getAttribute('href'))"
            ids = page.eval_on_selector_all("[id]", "all => all.map(each => '#' + each.id)")
            assert set(page.eval_on_selector_all("a[href]", links)) <= set(ids)
            assert page.evaluate("document.documentElement.scrollWidth") <= 1120
        assert heard == [file.as_uri()]

    return open_report


def tooltips(page, section):
    return page.locator(f"#{section} svg a > title").all_text_contents()


def test_the_page_tells_the_whole_story_of_a_chain(chain, opened):
    status = chain.status()
    guard = status["result"]["guard"]
    with opened(chain) as page:
        verdict = page.inner_text("#verdict")
        assert "learner replaces the baseline" in verdict
        assert guard["covers"] in verdict
        assert f"at least {guard['items']['lcb']:.4g}" in verdict
        assert len([each for each in tooltips(page, "timeline") if ", job " in each]) == len(
            chain.events("job_started")
        )
        for timeline in page.locator("#timeline svg").all_text_contents():
            assert "cutoff" in timeline and "stop" in timeline
        assert tooltips(page, "tree") == ["base: 0.5", "learner: 0.9", "rival: 0.45", "broken: failed"]
        assert {"learner: 0.125 at step 8", "learner resumed at step 4 in r2"} <= set(tooltips(page, "curves"))
        exposure = page.inner_text("#exposure")
        assert "1 of 5" in exposure
        assert all(str(event["data"]["seed"]) in exposure for event in chain.events("seed_exposed"))

        assert not page.is_visible("#node-rival")
        page.click("#tree a[href='#node-rival']")
        assert "up to here, params was lr=1" in page.inner_text("#node-rival")
        assert page.is_visible("#node-rival")


def test_the_text_of_a_job_stays_text(chain, opened, markup):
    with opened(chain, "--ring", "r1") as page:
        assert page.locator("script, img").count() == 0
        assert markup in page.inner_text("#activity")
        assert markup in page.inner_text("#curves")
        assert any(markup in each for each in tooltips(page, "timeline"))
        assert "base stands as the baseline" in page.inner_text("#verdict")


def test_a_curve_leaves_out_the_steps_that_were_lost_after_its_checkpoint(chain):
    (curve,) = curves_of(read_chronicle(Workspace(chain.runs)), ["learner"])["loss"]
    assert (curve.points.tolist(), curve.resumed) == ([[step, 1 / step] for step in range(1, 9)], {4: "r2"})


def test_a_live_ring_and_a_crashed_one_are_reported_without_their_secrets(project, opened):
    project.env["TOKEN"] = "hush-hush"
    script = "job.report(step=3, loss=0.5, said=os.environ['TOKEN'])\ntime.sleep(170)"
    project.scored()
    project.candidate("slow", 0.9, script, secrets=["TOKEN"])
    controller = project.spawn()
    project.await_step("slow", 3)
    eventually(lambda: project.status()["leaderboard"])
    with opened(project) as page:
        assert "r1 was still searching" in page.inner_text(".notice")
        assert "step 3, loss 0.5" in page.inner_text("#activity")
        assert set(tooltips(page, "curves")) == {"slow: 0.5 at step 3"}
        (locked,) = project.events("ring_locked")
        assert not any(str(each) in page.content() for each in ["hush-hush", *locked["data"]["lock"]["guard_seeds"]])
    project.run("export", "--format", "csv", "--out", project.root.parent / "live.csv")
    assert "hush-hush" not in (project.root.parent / "live.csv").read_text()
    controller.kill()
    controller.wait()
    with opened(project) as page:
        assert "jevctl recover" in page.inner_text(".notice")


def test_a_chain_of_200_nodes_opens_with_no_console_error_and_no_request(project, opened):
    train = """[ -z "$JEVCTL_RESUME" ] && first=1 || first=21
        for step in $(seq $first $((first + 19))); do
            echo "{\\"step\\": $step, \\"loss\\": $((100 + $1 + 4000 / step))}" >>"$JEVCTL_PROGRESS"
        done
        if [ $first = 1 ] && [ $(($1 % 20)) = 0 ]; then
            mkdir "$JEVCTL_CHECKPOINTS/20.tmp" && mv "$JEVCTL_CHECKPOINTS/20.tmp" "$JEVCTL_CHECKPOINTS/20" && exit 75
        fi
        echo $1 >"$JEVCTL_OUTPUT/model"
    """
    project.scored()
    project.budget["duration"] = "10m"
    project.config["scoring"]["command"] = ["sh", "-c", 'cp "$JEVCTL_PREDICTIONS"/* "$JEVCTL_OUTPUT/score.json"']
    project.write("code/train.sh", train)
    for number in range(1, 200):
        node = {"code": "code", "train": f"sh train.sh {number}", "parent": f"n{number * 2 // 3}"}
        if number % 8 == 0:
            node["predict"] = ["sh", "-c", f"""echo '{{"score": {number * 37 % 101 / 100}}}' >"$JEVCTL_OUTPUT/said" """]
        project.nodes[f"n{number}"] = node
    project.nodes["n1"]["parent"] = "base"
    project.start("--rings", "2")
    with opened(project) as page:
        assert "2 rings" in page.inner_text("header")
        assert page.locator("#nodes details").count() == len(tooltips(page, "tree")) == 200
        assert len([each for each in tooltips(page, "curves") if "resumed" not in each]) == 199


def test_a_winner_that_stands_by_an_earlier_win_is_shown_with_that_guard(project, opened):
    project.scored()
    project.view("heldout", "guard")
    project.candidate("good", 0.75)
    project.start()
    project.candidate("overfit", 0.9, then="if view == 'heldout': said['score'] = 0.1")
    project.go_on()
    with opened(project) as page:
        verdict = page.inner_text("#verdict")
        assert "The evidence is from r1" in verdict and "good gains 0.25" in verdict


def test_a_page_within_the_code_is_warned_of_and_outlives_a_refusal_over_damage(project):
    project.node("model", "job.report(loss=1)\n(job.output() / 'model').touch()", code=".")
    project.write(".gitignore", "*.csv")
    project.start()
    assert project.run("export", "--format", "csv", "--out", "all.csv").stderr == ""
    file = project.root / "out" / "report.html"
    assert "part of the code of model" in project.run("report", "--out", file).stderr
    before = file.read_text()
    assert "1 node done" in before
    listing = project.object(project.segments("model")[0]["jobs"][0]["logs"]).read_text()
    spoil(project.object(next(line for line in listing.splitlines() if "progress" in line).split()[1]))
    assert "was changed" in project.run("report", "--out", file, code=3).stderr
    assert (file.read_text(), os.listdir(file.parent)) == (before, ["report.html"])
