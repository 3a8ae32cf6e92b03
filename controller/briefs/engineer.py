"""An engineer's brief: the whole prompt, the leaderboard, and for continued work all that went before."""

from typing import Any

from msgspec import Struct

from jevctl.controller.briefs.brief import PROMPT_FILE, Brief, Briefing, instructions, stored_text
from jevctl.controller.briefs.handoff import handoff_of, handoff_text
from jevctl.controller.core.growth import programs_for, proposal_of
from jevctl.controller.core.policies.screening import assess, best_first
from jevctl.controller.core.standing import standings
from jevctl.controller.core.state import Ring, State
from jevctl.job import PLAN_FILE
from jevctl.ledger.objects import Store

_LEADERS, _MOST_PLANS = 5, 100
_CONTINUED = """
This node was begun earlier, and the current folder is as the last engineer left it. Before you go on, read `handoff.md`
in the brief. The whole transcripts are in `transcripts/` there.
"""
_NEW_GOAL = (
    "The prompt, the data or the tools have changed since. First confirm that the PLAN still holds, or rewrite it.\n"
)


class Row(Struct):
    node: str
    parent: str | None
    state: str
    reason: str | None
    score: float | None
    params: dict[str, Any]


def engineer_briefing(state: State, ring: Ring, name: str, folder: str) -> Briefing:
    project, grown, rows = ring.project, ring.project.grown[name], _leaderboard(ring, name)
    engineer, scorer = project.engineer, project.scorer
    assert engineer and scorer
    remaining = max(0, scorer.quota - state.spent[ring.lock.chain, name])

    def write(store: Store) -> Brief:
        brief, stints = Brief(), grown.stints
        brief.add_json("leaderboard.json", rows)
        shown = {grown.parent, *(row.node for row in rows[:_MOST_PLANS])}
        plans = {each: plan for each in shown if (plan := proposal_of(project, each).plan)}
        brief.texts |= {f"plans/{each}.md": stored_text(store, plan) for each, plan in plans.items()}
        if stints:
            handoff = handoff_of(store, project, name, remaining)
            brief.add_json("handoff.json", handoff)
            brief.texts |= {"handoff.md": handoff_text(handoff), PLAN_FILE: handoff.original_plan}
            brief.add_transcripts(stints)
        score = next(row.score for row in rows if row.node == grown.parent)
        brief.texts[PROMPT_FILE] = instructions(
            "engineer.md",
            prompt=stored_text(store, engineer.agent.prompt).strip(),
            node=name,
            parent=grown.parent,
            direction="higher" if scorer.goal == "max" else "lower",
            score="no score just now" if score is None else f"{score:.6g}",
            programs=", ".join(sorted(programs_for(project, grown.parent))),
            remaining=remaining,
            quota=scorer.quota,
            network="the" if project.sandbox.network else "no",
            brief=folder,
            continued=_CONTINUED + _NEW_GOAL * (stints[-1].goal != project.goal) if stints else "",
            leaders="\n".join(f"- {r.node}: {r.score:.6g}" for r in rows[:_LEADERS] if r.score is not None),
        )
        return brief

    return write


def _leaderboard(ring: Ring, own: str) -> list[Row]:
    """Best first. It tells nothing of the guard, which engineers must not be able to aim at."""
    board, nodes = assess(ring), ring.project.nodes
    scored = best_first(ring, [each for each in board.values() if each.score is not None and each.stage != "rejected"])
    scores, states = {entry.name: entry.score for entry in scored}, standings(ring, board, in_selection=False)
    return [
        Row(name, nodes[name].parent, states[name].state, states[name].reason, scores.get(name), nodes[name].params)
        for name in scores | nodes
        if name != own
    ]
