import json
from pathlib import Path

import pytest
from projects import COUNTER, eventually, spoil, states


def winner(status):
    return status["result"]["winner"]


def written(status):
    return json.loads(Path(status["result"]["path"], "state.json").read_text())


def test_the_best_candidate_faces_the_guard_after_the_baseline_has_landed(project):
    project.scored(guard_samples=3)
    project.view("heldout", "guard")
    project.view("test", "final")
    project.config["scoring"]["seed"] = 9
    project.candidate("good", 0.8, COUNTER, "said['items'] = [1, 1, 1, 1, 1, 0]", train_seed=4)
    project.candidate("fair", 0.6, then="said['items'] = [1, 1, 1, 0, 0, 0]")
    project.candidate("base", 0.5, then="said['items'] = [0] * 6")
    assert project.json("start")["nodes"]["good"]["trainings"] == 3
    status = project.start()
    guard = status["result"]["guard"]
    assert (winner(status), written(status)["view"], guard["evidence"]) == ("good", "test", "held-out items")
    assert guard["lcb"] == pytest.approx(0.3) and guard["items"]["lcb"] == pytest.approx(5 / 6 - 2.015048 / 6)
    assert [rank["node"] for rank in status["leaderboard"]] == ["good", "fair", "base"]
    order = [(each["type"], each["data"].get("node") or each["data"].get("seed")) for each in project.events()]
    assert order.index(("result_landed", "base")) < order.index(("candidate_chosen", "good"))
    for score in project.scores("good", "guard"):
        assert (score["train_seed"], score["scorer_seed"], score["seed"] in guard["seeds"]) == (4, 9, True)
        assert score["weights"] == project.segments("good")[0]["weights"]["heldout"]
    assert project.scores("fair", "guard") == []
    assert set(project.json("lineage", "good")["exposed_seeds"]) == {0, 1, 9, *guard["seeds"]}
    assert "new items" in project.run("status").stdout and "guard     0.8" in project.run("lineage", "good").stdout
    project.run("verify")


def test_a_gain_over_seeds_is_not_enough_if_the_items_do_not_bear_it_out(project):
    project.scored()
    project.candidate("base", 0.5, then="said['items'] = [1, 0, 1, 0, 0]")
    project.candidate("lucky", 0.6, then="said['items'] = [0, 1, 0, 1, 1]")
    assert "seeds alone" in project.run("start").stdout
    result = project.start()["result"]
    assert (result["winner"], result["guard"]["evidence"]) == ("base", "plain comparison")
    assert result["guard"]["lcb"] > 0 > result["guard"]["items"]["lcb"]


def test_with_a_goal_of_min_and_no_baseline_the_lowest_mean_wins_unguarded(project):
    project.scored()
    project.config["scoring"]["goal"] = "min"
    del project.config["selection"]["baseline"]
    project.candidate("flatters", 0.6, then="if job.seed() == 0: said['score'] = 0")
    status = project.start()
    assert (winner(status), status["result"]["guard"], status["nodes"]["flatters"]["score"]) == ("base", None, 0.6)


def test_only_a_new_node_that_improves_on_its_parent_pays_for_promotion(project):
    project.scored()
    project.candidate("first", 0.7, then="time.sleep(0.5)")
    project.candidate("repeat", 0.7)
    project.candidate("worse", 0.6, parent="first")
    project.candidate("broken", 0.9, then="sys.exit(1)")
    project.candidate("orphan", 0.1, parent="broken")
    status = project.start()
    assert [states(status)[name] for name in ("repeat", "worse", "broken")] == ["duplicate", "done", "failed"]
    assert {name for name in project.nodes if project.scores(name, "promotion")} == {"base", "first", "orphan"}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("said = 'crash'", "exit code 1"),
        ("del said['score']", "has no score"),
        ("said['score'] = '0.9'", "not a finite number"),
        ("said['score'] = float('nan')", "NaN"),
        ("said['items'] = [1, float('inf')]", "items[1]"),
        ("said['items'] = [1, 1, 1]", "differing length"),
        ("del said['items']", "differing length"),
    ],
)
@pytest.mark.parametrize("view", ["proxy", "heldout"])
def test_a_fault_of_the_scorer_is_named_and_lets_no_candidate_win(project, fault, cause, view):
    scorer = """
    said = (job.predictions() / "state.json").read_text()
    assert "crash" not in said
    (job.output() / "score.json").write_text(said)
    """
    project.scored(scorer)
    project.view("heldout", "guard")
    project.candidate("base", 0.5, then="said['items'] = [0, 0]")
    project.candidate("good", 0.9, then=f"said['items'] = [1, 1]\nif view == {view!r}: {fault}")
    status = project.start()
    assert (winner(status), written(status)["score"]) == ("base", 0.5)
    if view == "proxy":
        assert states(status)["good"] == "failed" and cause in status["nodes"]["good"]["reason"]
    else:
        assert (states(status)["good"], status["result"]["guard"]["lcb"]) == ("done", None)
        assert cause in status["result"]["reason"]


def test_a_baseline_whose_scoring_fails_keeps_its_result_and_fails_the_ring(project):
    project.scored()
    project.candidate("base", "None")
    project.candidate("good", 0.9)
    status = project.start(code=1)
    assert (winner(status), status["result"]["guard"], states(status)["base"]) == ("base", None, "failed")


def test_a_candidate_whose_own_result_does_not_land_does_not_win(project):
    project.scored()
    project.view("test", "final")
    project.candidate("good", 0.9, then="assert view != 'test'")
    status = project.start()
    assert (winner(status), status["result"]["guard"]["passed"]) == ("base", True)
    assert "has not landed" in status["result"]["reason"]


def test_a_failed_pair_stays_failed_in_every_fork_until_something_changes(project):
    project.scored(margin=0.9)
    project.start()
    project.candidate("good", 0.8)
    assert project.go_on()["result"]["guard"]["k"] == 1
    project.config["selection"]["margin"] = 0.0
    project.nodes["renamed"] = project.nodes.pop("good")
    result = project.go_on(snapshot="r1")["result"]
    assert (result["winner"], result["guard"]) == ("base", None) and "failed the guard in r2" in result["reason"]
    project.nodes["renamed"]["params"] = {"other": 1}
    result = project.go_on()["result"]
    assert (result["winner"], result["guard"]["k"]) == ("renamed", 2)


def test_an_earlier_winner_stands_on_a_bad_night_unless_its_scores_are_stale(project):
    project.scored()
    project.view("heldout", "guard")
    project.candidate("good", 0.8, COUNTER)
    assert winner(project.start()) == "good"
    project.candidate("overfit", 0.9, then="if view == 'heldout': said['score'] = 0.1")
    result = project.go_on()["result"]
    assert (result["winner"], result["guard"]["candidate"], result["guard"]["passed"]) == ("good", "overfit", False)
    project.write("truth/heldout/answer", "corrected")
    assert winner(project.go_on()) == "base"


def test_a_changed_scorer_scores_again_and_predicts_nothing_anew(project):
    project.scored()
    project.start()
    project.write("scorer/more", "")
    project.go_on()
    assert [job["kind"] for job in project.segments("base")[1]["jobs"]] == ["score", "score"]
    assert len({score["scorer"] for score in project.scores("base", "screen")}) == 2


def test_damaged_predictions_are_named_with_their_scores_and_made_again(project):
    project.scored()
    spoil(project.file_of(project.start()["result"]["predictions"]))
    assert any("screen score on proxy" in what for what in project.json("verify", code=3)["faults"][0]["needed_for"])
    assert written(project.go_on())["score"] == 0.5
    project.run("verify")


def test_an_ablation_for_predicting_alone_shares_the_weights(project):
    project.scored()
    for name, ablate in ("whole", []), ("lean", {"predict": ["x"]}), ("bare", ["x"]):
        project.candidate(name, 0.8, COUNTER, "said['score'] -= job.ablated('x') / 10", code="same", ablate=ablate)
    status = project.start()["nodes"]
    assert status["whole"]["weights"] == status["lean"]["weights"] != status["bare"]["weights"]
    assert (status["whole"]["score"], status["lean"]["score"]) == pytest.approx((0.8, 0.7))


@pytest.mark.parametrize(("required", "expected"), [(True, "base"), (False, "moody")])
def test_a_finalist_that_depends_on_its_train_seed_fails_the_stability_check(project, required, expected):
    project.scored(
        cold_start={"required": True}, stability={"train_seeds": [1], "tolerance": 0.1, "required": required}
    )
    train = "(job.output() / 'seed').write_text(str(job.seed()))"
    project.candidate("moody", 0.9, train, "said['score'] -= int((job.weights() / 'seed').read_text()) / 2")
    result = project.start()["result"]
    assert (result["winner"], [check["passed"] for check in result["checks"]]) == (expected, [True, False])
    assert sum(job["kind"] == "train" for job in project.segments("moody")[0]["jobs"]) == 3
    assert {(score["train_seed"], score["seed"]) for score in project.scores("moody", "check")} == {(0, 0), (1, 0)}


def test_the_cutoff_moves_forward_so_that_a_slow_guard_fits(project):
    project.budget.update(duration="24s", node_tail="1s")
    project.scored(guard_samples=6)
    project.candidate("slow", 0.9, then="time.sleep(1)")
    project.node("endless", params={"steps": 10**6, "pause": 0.05})
    status = project.start()
    assert (winner(status), states(status)["endless"], status["reserve"]["priced"]) == ("slow", "carried_over", "slow")
    assert "guard samples of both sides, 24 jobs" in project.run("continue", "--from", "last", "--dry-run").stdout


def test_a_training_for_the_guard_carries_over_like_any_other(project):
    project.scored()
    project.view("heldout", "guard")
    train = COUNTER.replace("per_ring=None", "per_ring=2 if (job.inputs() / 'name').read_text() != 'proxy' else 9")
    project.candidate("good", 0.9, train, params={"steps": 3})
    status = project.start()
    assert (winner(status), states(status)["good"]) == ("base", "carried_over")
    assert winner(project.go_on()) == "good"
    assert project.state("good", "heldout")["resumed_at"] == [2]


@pytest.mark.parametrize(("flags", "expected"), [([], "good"), (["--now"], "base")])
def test_seal_runs_final_selection_unless_it_is_hurried(project, flags, expected):
    project.scored()
    project.candidate("good", 0.9)
    project.node("endless", params={"steps": 10**6, "pause": 0.05})
    project.spawn()
    project.await_step("endless")
    eventually(lambda: states(project.status())["good"] == "done")
    project.run("seal", *flags)
    assert winner(project.status()) == expected


def test_a_winner_that_fails_a_required_check_on_a_needed_training_no_longer_stands(project):
    project.scored()
    project.node("encoder", "(job.output() / 'seed').write_text(str(job.seed()))")
    project.candidate(
        "head", 0.9, then="said['score'] -= int((job.needs()['encoder'] / 'seed').read_text())", needs=["encoder"]
    )
    assert winner(project.start()) == "head"
    project.config["selection"]["stability"] = {"train_seeds": [1], "required": True}
    assert [winner(project.go_on()) for _ in range(2)] == ["base", "base"]
    del project.config["selection"]["baseline"]
    assert "stability check failed" in project.go_on()["no_result"]


def test_neither_a_repeated_view_nor_a_searched_one_passes_for_more_evidence(project):
    project.scored()
    project.view("heldout", "guard")
    views = project.config["views"]
    views["again"] = dict(views["heldout"])
    project.candidate("base", 0.5, then="said['items'] = [0, 0, 0, 1]")
    project.candidate("lucky", 0.6, then="said['items'] = [1, 1, 0, 0]")
    assert project.start()["result"]["guard"]["items"]["n"] == 4
    del views["again"]
    assert project.go_on()["result"]["guard"] is None
    views["proxy"]["role"], views["heldout"]["role"] = "guard", "search"
    assert project.go_on()["result"]["guard"]["evidence"] == "plain comparison"


def test_a_gain_of_just_the_margin_does_not_exceed_it(project):
    project.scored(margin=0.1)
    project.candidate("base", 0.7)
    project.candidate("good", 0.8)
    assert winner(project.start()) == "base"


def test_scores_whose_items_differed_in_length_are_not_reused(project):
    project.scored()
    project.candidate("base", 0.5, then="said['items'] = [0]")
    project.candidate("good", 0.9, then="said['items'] = [1, 1]")
    project.start()
    project.go_on()
    for node in ("base", "good"):
        assert [job["kind"] for job in project.segments(node)[1]["jobs"] if job["seed"] == 0] == ["score"]


def test_a_hung_sample_of_a_rival_and_a_parent_that_never_ends_cost_no_guard(project):
    project.budget.update(duration="36s", node_tail="1s")
    project.scored(guard_samples=6)
    project.candidate("parent", 0.1, COUNTER, params={"steps": 10**6, "pause": 0.05})
    # Held for its parent until wrap-up, and slower than the tail: no node is complete when the search ends.
    project.candidate("good", 0.8, then="time.sleep(2)", parent="parent")
    project.candidate("hangs", 0.9, then="time.sleep(300 * (job.seed() == 1))")
    project.budget["slots"] = 3
    assert winner(project.start()) == "good"
