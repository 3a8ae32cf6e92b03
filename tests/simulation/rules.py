"""The controller's rules, checked on every simulated event. They keep their own books, and use no policy's code."""

import statistics
from collections import Counter

from scipy import stats

from jevctl.controller.core import events as ev
from jevctl.controller.core.fold import apply
from jevctl.controller.core.state import State
from jevctl.controller.core.tasks import Engineering, Prediction, Scoring, Training


class Rules:
    def __init__(self):
        self._seen = State()
        self._spent, self._ids, self._exposed = Counter(), set(), set()
        self._failed_pairs, self._winners, self._firsts = set(), {}, {}

    def check_step(self, world, events):
        for event in events:
            if check := getattr(self, f"_{ev.type_name(type(event))}", None):
                check(self._seen.latest, event)
            assert isinstance(event, ev.RingLocked) or not self._seen.latest.settled, "a sealed ring changed"
            apply(self._seen, event)
        ring = self._seen.latest
        waiting = [query for query in ring.queries.values() if not query.answer]
        if waiting and ring.running.keys() <= self._asking(ring):
            lane = "last" if ring.search_over else "search"
            late = world.now_s >= ring.timetable.deadlines(lane, ring.project.budget.node_tail_s).term_s
            assert late or any(each.admitted.task.key in self._seen.outputs for each in waiting), (
                "a call blocks its own scoring"
            )

    def _asking(self, ring):
        calls = [each.asked for each in ring.queries.values() if not each.answer]
        return {each.job for each in calls + [each.asked for each in ring.tries.values() if not each.answered]}

    def _ring_locked(self, last, event):
        assert last is None or last.settled, "a ring began before the last was sealed"
        seeds, selection = event.lock.guard_seeds, event.lock.project.selection
        assert len(set(seeds)) == (selection.guard_samples if selection.baseline else 0), "too few guard seeds"
        assert not self._exposed.intersection(seeds), "a guard seed had been exposed"
        self._firsts[event.ring] = self._firsts.get(event.lock.follows, event.ring)
        self._winners[event.ring] = set(self._winners.get(event.lock.follows, ()))

    def _seed_exposed(self, ring, event):
        self._exposed.add(event.seed)

    def _job_started(self, ring, event):
        project, task, work = ring.project, event.task, ring.work[event.task.key]
        times, trains = ring.timetable, isinstance(task, Training | Engineering)
        samples = isinstance(task, Prediction | Scoring)
        restarted = trains and any(each.restarted for each in ring.lock.carried.values())
        assert restarted or task.key not in self._seen.outputs, "an equal key was run again"
        assert all(job.end for job in work.jobs), "a task runs twice at once"
        failures = sum(job.end.outcome in ("failed", "stalled") and not job.dismissed for job in work.jobs)
        assert failures <= project.terms_of(event.node, task).retries, "more retries than were allowed"
        assert event.at_s < (
            times.final_cutoff_s if event.lane != "search" else times.wrap_up_s if trains else times.cutoff_s
        ), "too late"
        assert event.purpose == "query" or not ring.hurried, "a job started after a hurried end"
        assert not samples or task.recipe.seed in ring.exposed, "a seed was used before its exposure was recorded"
        assert (samples and task.recipe.seed in ring.lock.guard_seeds) <= (event.purpose == "guard"), (
            "a guard seed leaked"
        )
        if event.purpose == "guard":
            assert (ring.search_over and event.node in (ring.candidate, project.selection.baseline)) or trains, (
                "a second candidate"
            )
        if isinstance(task, Scoring) and event.purpose != "guard":
            assert project.view[event.view].role == "search", "the search saw the guard's truth"
        self._fits(ring, event)
        held = [*work.inherited, *work.stored]
        assert event.resume == max(held, key=lambda each: each.step, default=None), "not from the last checkpoint"
        assert event.resume is None or event.resume.hash.startswith(task.key), "another key's checkpoint"
        if isinstance(task, Training | Prediction):
            read = {*task.recipe.needs.values(), *filter(None, [getattr(task, "weights", None)])}
            assert read <= {each.output.tree for each in ring.work.values() if each.output}, "unverified weights"
            assert task.recipe.needs.keys() == set(project.nodes[event.node].needs), "a need is missing"

    def _fits(self, ring, event):
        project, budget = ring.project, ring.project.budget
        asking = self._asking(ring)
        if event.purpose not in ("query", "try"):  # only an engineer whose try is running has no place of its own
            trying = {job.start.node for job in ring.running.values() if job.start.purpose == "try"}
            lending = (job.start for job in ring.running.values() if job.start.purpose == "engineer")
            asking &= {start.job for start in lending if start.node in trying}
        beside = [event, *(job.start for number, job in ring.running.items() if number not in asking)]
        assert len(beside) <= budget.slots, "more jobs than slots"
        assert len(event.gpus) == project.terms_of(event.node, event.task).gpus, "the wrong number of GPUs"
        assert not any(set(event.gpus) & set(other.gpus) for other in beside[1:]), "two jobs share a GPU"
        if project.terms_of(event.node, event.task).memory_bytes:
            assert sum(project.terms_of(e.node, e.task).memory_bytes or 0 for e in beside) <= budget.memory_bytes, (
                "too much memory"
            )
        counted = Training | Engineering
        if isinstance(event.task, counted) and budget.max_nodes and not ring.search_over and event.purpose != "try":
            starts = (job.start for job in ring.jobs.values() if job.start.purpose != "try")
            trained = {start.node for start in starts if isinstance(start.task, counted)}
            assert len(trained | {event.node}) <= budget.max_nodes, "more nodes than max_nodes"

    def _job_ended(self, ring, event):
        first, lane = ring.locked.timetable, ring.jobs[event.job].start.lane
        assert event.at_s <= first.stop_s, "a job outlived the stop"
        assert lane != "search" or event.at_s <= ring.timetable.cutoff_s, "a search job outlived the cutoff"

    def _checkpoint_dropped(self, ring, event):
        work = ring.work[event.key]
        keep = min(ring.project.nodes[job.start.node].keep_checkpoints for job in work.jobs)
        higher = {each.step for each in (*work.inherited, *work.stored) if each.step > event.checkpoint.step}
        assert len(higher) >= keep or work.stored.count(event.checkpoint) > 1, "a checkpoint to keep was dropped"

    def _query_admitted(self, ring, event):
        assert not ring.queries[event.job, event.token].admitted, "a call was admitted twice"
        account = (self._first_ring(ring), event.node)
        repeated = event.id is not None and (account, event.id) in self._ids
        assert event.charged != repeated, "a call was charged twice, or not at all"
        self._ids.add((account, event.id))
        self._spent[account] += event.charged
        assert self._spent[account] <= ring.project.scorer.quota, "the quota was exceeded"

    def _first_ring(self, ring):
        return self._firsts[ring.name]

    def _query_answered(self, ring, event):
        assert event.answer.score is None or ring.queries[event.job, event.token].admitted, "a score before its spend"

    def _reserve_estimated(self, ring, event):
        old, new = ring.timetable, event.timetable
        assert new.cutoff_s <= old.cutoff_s and new.wrap_up_s <= old.wrap_up_s and new.stop_s == old.stop_s, (
            "a deadline moved later"
        )
        assert new.wrap_up_s >= min(old.wrap_up_s, old.stop_s / 4) - 1e-6, "the search was starved"

    def _search_ended(self, ring, event):
        assert not ring.running, "final selection began with a job running"
        cut_short = event.at_s >= ring.timetable.wrap_up_s
        for work in ring.work.values():
            ends = [job.end.outcome for job in work.jobs]
            # Only trainings for the search, which are wanted whatever else has happened, unless a twin view's failed.
            if (
                ends
                and isinstance(work.jobs[-1].start.task, Training)
                and work.jobs[-1].start.purpose in ("train", "screen")
                and work.jobs[-1].start.node not in ring.project.grown
                and not cut_short
                and len(ring.project.views_for["search"]) == 1
            ):
                failures, retries = (
                    sum(map(ends.count, ("failed", "stalled"))),
                    ring.project.nodes[work.jobs[-1].start.node].terms.retries,
                )
                assert ends[-1] != "lost", "a lost job was not resumed"
                assert ends[-1] not in ("failed", "stalled") or failures > retries, (
                    "a retry that was due did not happen"
                )

    def _candidate_chosen(self, ring, event):
        baseline = ring.project.selection.baseline
        assert ring.candidate is None and event.node != baseline, "a second candidate, or the baseline"
        assert not baseline or (ring.landed and ring.landed[0].node == baseline), (
            "a candidate came before the baseline's result"
        )

    def _guard_begun(self, ring, event):
        assert ring.guard is None and event.pair not in self._failed_pairs, "a pair was guarded again"

    def _guard_judged(self, ring, event):
        project, by_seed = ring.project, []
        views = project.views_for["guard"]
        for seed in ring.lock.guard_seeds:
            own, other = (
                [self._score(ring, name, view, seed) for view in views]
                for name in (ring.candidate, project.selection.baseline)
            )
            by_seed.append(
                (statistics.fmean(own) - statistics.fmean(other)) * (1 if project.scorer.goal == "max" else -1)
            )
        t = stats.t.ppf(project.selection.confidence, len(by_seed) - 1)
        bound = statistics.fmean(by_seed) - t * statistics.stdev(by_seed) / len(by_seed) ** 0.5
        assert abs(event.verdict.seeds.lcb - bound) < 1e-9, "a wrong bound"
        bounds = [event.verdict.seeds.lcb, *([event.verdict.items.lcb] if event.verdict.items else [])]
        assert event.verdict.passed == (min(bounds) > project.selection.margin), "a wrong verdict"
        if event.verdict.passed:
            self._winners[ring.name].add(ring.candidate)
        else:
            self._failed_pairs.add(ring.guard.pair)
            self._winners[ring.name].discard(ring.candidate)

    def _score(self, ring, name, view, seed):
        """From the jobs themselves: a guard's seeds are new, so nothing of it is reused from another ring."""
        params, inputs = ring.project.nodes[name].params, ring.project.view[view].inputs.tree
        ended = [
            (job.start.task, job.end)
            for job in ring.jobs.values()
            if job.end and job.end.output and job.start.task.recipe.seed == seed
        ]
        made = [
            end.output
            for task, end in ended
            if isinstance(task, Prediction) and (task.recipe.params, task.recipe.inputs) == (params, inputs)
        ]
        scores = [end.measure.score for task, end in ended if isinstance(task, Scoring) and task.predictions in made]
        assert scores, "a guard was judged with a sample missing"
        return scores[0]

    def _result_landed(self, ring, event):
        baseline = ring.project.selection.baseline
        assert event.node in (self._winners[ring.name] | {baseline} if baseline else {ring.candidate}), (
            "a result that no guard earned"
        )

    def _selection_ended(self, ring, event):
        assert ring.search_over and not ring.running, "the seal began with a job running"
        assert all(query.answer for query in ring.queries.values()), "the seal began with a call in flight"

    def _ring_settled(self, ring, event):
        assert ring.selection_ended and ring.checkpoints_verified and ring.snapshot, "the seal skipped a step"
        assert ring.recoveries or event.at_s <= ring.timetable.stop_s, "the ring passed its stop"
        assert not {"waiting", "running"} & {each.state for each in event.nodes.values()}, "an unsettled node"
        assert all(each.reason or each.state == "done" for each in event.nodes.values()), "a state has no reason"
        if ring.verdict and not ring.verdict.passed:
            assert ring.landed[-1].node != ring.candidate or ring.hurried, "a candidate that failed the guard stands"
