import shutil

import pytest


def weights(project, node, ring="last"):
    return project.status(ring)["nodes"][node]["weights"]


def changes(found):
    return {each["what"]: (each["a"], each["b"]) for each in found}


@pytest.fixture
def copy(chain, tmp_path):
    chain.run("get", weights(chain, "learner"), tmp_path / "copy")
    return tmp_path / "copy"


def test_lineage_finds_where_a_hash_a_folder_or_a_file_came_from(chain, copy):
    tree, by_name = weights(chain, "learner"), chain.json("lineage", "learner")
    (copy / "model.bin").chmod(0o755)  # as a copy by way of another file system might
    for word in tree[:10].upper(), copy, copy / "model.bin":
        lineage = chain.json("lineage", word)
        (origin,) = lineage.pop("found")
        assert (origin["tree"], origin["what"], origin["node"], origin["ring"]) == (tree, "weights", "learner", "r2")
        assert lineage == by_name
    checkpoint = by_name["segments"][0]["checkpoint"]["hash"]
    assert "checkpoint 4 of learner for proxy, made in r1" in chain.run("lineage", checkpoint).stdout


def test_weights_that_a_node_has_since_replaced_are_shown_as_they_were(chain):
    lineage = chain.json("lineage", weights(chain, "rival", "r1"))
    assert [(each["ring"], each["params"]) for each in lineage["segments"]] == [("r1", {"lr": 1})]


def test_an_altered_folder_has_no_lineage_but_a_nearest_relative(chain, copy):
    (copy / "config.json").write_text('{"edited": true}')
    refusal = chain.run("lineage", copy, code=2).stderr
    assert "the weights of learner" in refusal and "They differ in: config.json." in refusal
    (outcome,) = chain.json("diff", "learner", copy)["outcomes"]
    assert outcome["changes"] == {"config.json": "changed"}


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["lineage", "lerner"], "Did you mean learner?"),
        (["lineage", "./nowhere"], "there is no folder or file ./nowhere"),
        (["lineage", "0" * 64], "made anything with the hash"),
        (["diff", "r1", "rival"], "write NODE@r1"),
        (["diff", "rival@r9", "rival"], "there is no ring r9"),
    ],
)
def test_what_cannot_be_found_is_named(chain, words, says):
    assert says in chain.run(*words, code=2).stderr


def test_diff_names_the_same_causes_for_nodes_their_weights_and_their_rings(chain):
    trees, snapshot = [weights(chain, "rival", ring) for ring in ("r1", "r2")], chain.status()["snapshot"]
    for pair in ("rival@r1", "rival"), trees, ("r1", snapshot[:12]):
        found = chain.json("diff", *pair)
        code, params = found["causes"]
        assert (code["what"], code["changes"]) == ("code", {"predict.py": "changed"})
        assert "\n+said = {'score': 0.45," in code["patch"]
        assert changes([params]) == {"params.lr": (1, 2)}
        assert tuple(trees) in [(each["a"], each["b"]) for each in found["outcomes"]]
    assert params["nodes"] == ["rival"]
    assert "params.lr of rival: 1 → 2" in chain.run("diff", "r1", "r2").stdout
    assert chain.json("diff", "r2", "last")["summary"] == "They locked the same project."


def test_diff_tells_changed_data_from_a_training_that_does_not_repeat(project):
    project.config["train_inputs"] = "data"
    project.write("data/a", "1")
    project.write("world/map", "1")
    project.node("noisy", params={"depth": 1}, assets={"environment": "world"})
    project.start()
    project.go_on("--restart", "noisy")
    again = project.json("diff", "noisy@r1", "noisy@r2")
    assert again["causes"] == [] and "not deterministic" in again["summary"]
    assert again["outcomes"][0]["changes"] == {"state.json": "changed"}

    shutil.move(project.root / "data/a", project.root / "data/b")
    project.write("world/map", "2")
    project.node("noisy", params={"depth": 1.0}, assets={"environment": "world"})
    project.node("newcomer")
    project.go_on()
    causes = {each["what"]: each for each in project.json("diff", "noisy@r2", "noisy")["causes"]}
    assert causes.keys() == {"inputs", "params.depth", "assets.environment"}
    assert causes["assets.environment"]["changes"] == {"map": "changed"}
    assert causes["inputs"]["changes"] == {"a": "removed", "b": "added"}
    assert 'newcomer: none → "present"' in project.run("diff", "r2", "r3").stdout
