"""The rules of the search, beside all others."""

from collections import Counter, defaultdict

from rules import Rules

from jevctl.controller.core.abridging import Account
from jevctl.controller.core.keys import key_of
from jevctl.controller.core.tasks import Engineering, Prediction, Review, Scoring, Training


def subject(proposal):
    return key_of(proposal.params)


class SearchRules(Rules):
    def __init__(self):
        super().__init__()
        self._parents, self._cost = {}, defaultdict(Counter)
        self._finished, self._stints = {}, {}
        self._rulings = {}

    def _ring_locked(self, last, event):
        super()._ring_locked(last, event)
        self._failures, follows = {"engineer": [], "review": []}, event.lock.follows
        self._finished[event.ring] = set(self._finished.get(follows, ()))
        self._stints[event.ring] = Counter(self._stints.get(follows, ()))
        (account := Account()).take(event, self._seen.account_of(follows))
        grown = account.lock.project.grown
        assert {name: len(each.stints) for name, each in grown.items()} == self._stints[event.ring], (
            "a history was lost"
        )
        assert grown.keys() <= set(account.lock.project.order), "a node was lost"
        assert all(self._parents[event.lock.chain, name] == each.parent for name, each in grown.items()), (
            "a parent was rewritten"
        )

    def _job_started(self, ring, event):
        super()._job_started(ring, event)
        project, task, name = ring.project, event.task, event.node
        if isinstance(task, Engineering):
            return self._engineer_started(ring, event)
        if isinstance(task, Review) and task.occasion == "guard" and project.selection.baseline:
            assert ring.landed, "a candidate was reviewed before the baseline's result"
        if event.purpose == "try":
            assert any(not each.answered for each in ring.tries.values()), "a try that nobody waits for"
        elif name in project.grown and event.purpose != "query":
            assert not any(
                job.start.node == name and job.start.purpose == "engineer" for job in ring.running.values()
            ), "a node was worked on under its engineer"
            last = project.grown[name].stints[-1]
            if last.outcome == "unfinished" and isinstance(task, Training | Prediction | Scoring):
                assert self._accepted(ring, name, "unfinished"), "unfinished work was tried without its review"
        if event.purpose == "promotion" and isinstance(task, Prediction) and name != project.selection.baseline:
            assert self._accepted(ring, name, "promotion"), "a node was promoted without its review"
        return None

    def _engineer_started(self, ring, event):
        project, name, chain = ring.project, event.node, ring.lock.chain
        most, engineer = project.budget.max_cost, project.engineer
        assert most is None or self._cost[chain].total() < most - 1e-9, "an engineer began beyond max_cost"
        streak = max(self._failures.values(), key=len)
        assert len(streak) < engineer.max_failures, "the search went on failing"
        if len(streak) >= 2:
            pause_s = min(900, engineer.backoff_s * 2 ** (len(streak) - 2))
            assert (
                event.at_s >= min(each[-1] for each in self._failures.values() if len(each) == len(streak)) + pause_s
            ), "an engineer began without backing off"
        assert name not in self._finished[ring.name], "a finished node got another engineer"
        if name not in project.grown:
            assert (chain, name) not in self._parents, "a name was given twice"
            assert ring.stopped is None, "a node was begun after the search had stopped"
            self._parents[chain, name] = event.task.parent
            refused = event.task.parent in project.grown and self._refused(ring, event.task.parent, "promotion")
            assert not refused, "a rejected node became a parent"
            return
        grown = project.grown[name]
        if grown.proposal and not ring.work[event.task.key].jobs and grown.stints[-1].goal != project.goal:
            assert self._accepted(ring, name, "goal"), "a PLAN was not confirmed for a new goal"

    def _cost_reported(self, ring, event):
        self._cost[ring.lock.chain][ring.name, event.job] = event.cost

    def _job_ended(self, ring, event):
        super()._job_ended(ring, event)
        start = ring.jobs[event.job].start
        if event.ruling:
            self._rulings[subject(start.task.proposal), start.task.occasion, start.task.goal] = event.ruling.accept
        if isinstance(start.task, Engineering):
            self._stints[ring.name][start.node] += 1
            self._finished[ring.name].update([start.node] * (event.outcome == "finished"))
        if start.purpose in ("engineer", "review"):
            streak = self._failures[start.purpose]
            if event.outcome in ("failed", "stalled"):
                streak += [event.at_s] * (not streak or start.at_s >= streak[-1])
            elif event.ruling or (event.handover and event.handover.proposal):
                streak.clear()

    def _candidate_chosen(self, ring, event):
        super()._candidate_chosen(ring, event)
        project, name = ring.project, event.node
        assert self._accepted(ring, name, "guard"), "a candidate faced the guard without its review"
        assert not project.nodes[name].params.get("blind"), "a node that ignores its inputs faced the guard"
        above = name
        while name in project.grown and (above := project.nodes[above].parent):
            if above != project.selection.baseline and any(
                self._refused(ring, above, occasion) for occasion in ("promotion", "guard")
            ):
                assert self._accepted(ring, name, "inherited"), "what a node inherited was not reviewed"

    def _selection_ended(self, ring, event):
        super()._selection_ended(ring, event)
        assert all(each.answered for each in ring.tries.values()), "the seal began with a try in flight"

    def _ruling(self, ring, name, occasion):
        return self._rulings.get((subject(ring.project.nodes[name]), occasion, ring.project.goal))

    def _accepted(self, ring, name, occasion):
        return ring.project.reviewer is None or self._ruling(ring, name, occasion)

    def _refused(self, ring, name, occasion):
        """By a review that this ring knows of."""
        rulings = (work.output.ruling for work in ring.work.values() if work.output and work.output.ruling)
        said = f"{occasion} of {subject(ring.project.nodes[name])}"
        return any(not each.accept and each.reasons == (said,) for each in rulings)
