"""The lock: all that a ring freezes before it begins. It is stored abridged, and that is what its hash is of."""

from functools import cached_property
from typing import Any, Literal

from msgspec import Struct

from jevctl.controller.core.keys import key_of
from jevctl.controller.core.offspring import Grown, number_of
from jevctl.controller.core.tasks import Engineering, Progress, Review, Scoring, Task
from jevctl.supervisor.records import HealthRule

DEFAULT_VIEW = "default"


class Slurm(Struct, frozen=True):
    options: tuple[str, ...] = ()
    gpu_options: tuple[str, ...] = ()


class Budget(Struct, frozen=True):
    duration_s: float
    final_reserve_s: float
    node_tail_s: float
    slots: int
    max_nodes: int | None
    gpus: tuple[str, ...] = ()  # by UUID
    memory_bytes: int = 0
    max_cost: float | None = None
    slurm: Slurm | None = None  # each job has an allocation of its own, so only `slots` bounds them


class DataFolder(Struct, frozen=True):
    """Hashed in place: the store has its listing, but not its files."""

    path: str
    tree: str
    bytes: int = 0


class Runtime(Struct, frozen=True):
    """Where an environment lies on this host, so that it can be fingerprinted again."""

    executable: str | None = None
    python: str | None = None
    python_version: str | None = None
    prefixes: tuple[str, ...] = ()
    import_paths: tuple[str, ...] = ()
    shimmed_folder: str | None = None  # what a version manager's shim would have put first on PATH
    scripts: tuple[str, ...] = ()  # that the command names, outside the project
    package_folders: tuple[str, ...] = ()
    editable_sources: dict[str, str] = {}
    lock_files: dict[str, str] = {}


class Command(Struct, frozen=True):
    words: tuple[str, ...]
    program: str  # what the first word resolved to; relative if it is part of the code
    environment: str
    runtime: str
    template: tuple[str, ...] = ()  # the words as written, before the params were filled in


class Terms(Struct, frozen=True):
    """What a job is given to run with. None of it is in a key."""

    gpus: int = 0
    memory_bytes: int | None = None
    retries: int = 0
    secrets: tuple[str, ...] = ()


class Node(Struct, frozen=True):
    code: str
    train: Command | None = None
    predict: Command | None = None
    output: str | None = None
    output_exists: bool = False  # in the project, so that a script may count on the folder
    params: dict[str, Any] = {}
    train_ablate: tuple[str, ...] = ()
    predict_ablate: tuple[str, ...] = ()
    train_seed: int = 0
    assets: dict[str, str] = {}
    needs: tuple[str, ...] = ()
    env: dict[str, str] = {}
    parent: str | None = None
    keep_checkpoints: int = 2
    terms: Terms = Terms()


class Pin(Struct, frozen=True):
    commit: str
    tree: str


Role = Literal["search", "guard", "final"]


class View(Struct, frozen=True):
    name: str
    role: Role = "search"
    train_inputs: DataFolder | None = None
    inputs: DataFolder | None = None
    truth: DataFolder | None = None

    @property
    def data(self) -> str:
        """The same for two views that would be scored alike."""
        return key_of([folder and folder.tree for folder in (self.inputs, self.truth)])


class Scorer(Struct, frozen=True):
    code: str
    command: Command
    goal: Literal["max", "min"] = "max"
    quota: int = 5
    seed: int | None = None  # by default each sample's own
    env: dict[str, str] = {}
    terms: Terms = Terms()

    @property
    def sign(self) -> int:
        """A score times this is better when it is higher."""
        return 1 if self.goal == "max" else -1


class Agent(Struct, frozen=True):
    """The program of an engineer or a review."""

    code: str
    command: Command
    prompt: str | None = None
    env: dict[str, str] = {}
    terms: Terms = Terms()
    network: bool = True


class Engineer(Struct, frozen=True):
    agent: Agent
    exploration: float = 0.2
    target: float | None = None
    plateau: int | None = None
    backoff_s: float = 15.0
    max_failures: int = 8
    probes: bool = True


class Check(Struct, frozen=True):
    """Trainings that the finalist repeats. Each may score worse than it did by `tolerance` at most."""

    name: str
    train_seeds: tuple[int, ...]  # none: a cold start with its own
    tolerance: float
    required: bool


class Selection(Struct, frozen=True):
    baseline: str | None = None
    screen_seed: int = 0
    promotion_seeds: tuple[int, ...] = (1, 2, 3)
    guard_samples: int = 5
    confidence: float = 0.95
    margin: float = 0.0
    checks: tuple[Check, ...] = ()


class Sandbox(Struct, frozen=True):
    confined: bool = False
    network: bool = True
    namespaces: bool = False
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()  # truth, the scorer, the workspace, and any git history that may hold them
    repository: str = ""  # the work tree that the project lies in, or else the project


class Notify(Struct, frozen=True):
    on: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    webhook: str | None = None
    webhook_secret: str | None = None

    @property
    def addresses(self) -> set[str]:
        """Such an address is often a credential."""
        return {word for word in (*self.command, self.webhook or "") if "://" in word}


class Project(Struct, frozen=True, dict=True):
    """A project, frozen."""

    config: str
    budget: Budget
    order: tuple[str, ...]  # each node comes after those that it needs
    nodes: dict[str, Node]
    views: tuple[View, ...]
    scorer: Scorer | None = None
    selection: Selection = Selection()
    runtimes: dict[str, Runtime] = {}  # by their own hash
    variables: dict[str, str] = {}
    pins: dict[str, Pin] = {}  # by hf:// address
    root: str = ""
    health: HealthRule = HealthRule()
    sandbox: Sandbox = Sandbox()
    notify: Notify = Notify()
    model_caches: dict[str, str] = {}
    engineer: Engineer | None = None
    reviewer: Agent | None = None
    grown: dict[str, Grown] = {}

    def agent_of(self, task: Task) -> Agent | None:
        if self.engineer and isinstance(task, Engineering):
            return self.engineer.agent
        return self.reviewer if isinstance(task, Review) else None

    def terms_of(self, node: str, task: Task) -> Terms:
        if agent := self.agent_of(task):
            return agent.terms
        return self.scorer.terms if self.scorer and isinstance(task, Scoring) else self.nodes[node].terms

    @cached_property
    def agents(self) -> tuple[Agent, ...]:
        return tuple(filter(None, (self.engineer.agent if self.engineer else None, self.reviewer)))

    @property
    def shelved(self) -> list[str]:
        """Nodes of the search whose written ancestor, or whose program, the project no longer has."""
        return [name for name in self.grown if name not in self.nodes]

    @cached_property
    def open(self) -> tuple[str, ...]:
        """The nodes that an engineer has yet to finish."""
        return tuple(name for name in self.order if name in self.grown and self.grown[name].phase == "open")

    @property
    def last_grown(self) -> int:
        return max(map(number_of, self.grown), default=0)

    @cached_property
    def goal(self) -> str:
        """A hash of what engineers are asked, on which data, and with which tools."""
        agent, scorer = self.engineer.agent if self.engineer else None, self.scorer
        data = [(v.data, v.train_inputs and v.train_inputs.tree) for v in self.views if v.role == "search"]
        tools = agent and (agent.prompt, agent.code, agent.command.words)
        return key_of([tools, data, scorer and (scorer.code, scorer.command.words, scorer.goal)])

    @cached_property
    def view(self) -> dict[str, View]:
        return {view.name: view for view in self.views}

    @cached_property
    def views_for(self) -> dict[Role, tuple[str, ...]]:
        """Without guard views, the guard uses the search views."""
        search, guard, final = (tuple(v.name for v in self.views if v.role == r) for r in ("search", "guard", "final"))
        return {"search": search, "guard": guard or search, "final": final}

    @property
    def guard_truths(self) -> set[str]:
        return {truth.tree for view in self.views_for["guard"] if (truth := self.view[view].truth)}

    def is_ranked(self, name: str) -> bool:
        node, grown = self.nodes.get(name), self.grown.get(name)
        return bool(self.scorer and node and node.predict and (grown is None or grown.is_candidate))

    @cached_property
    def ranked(self) -> tuple[str, ...]:
        """The nodes that are scored, the baseline first."""
        return tuple(sorted(filter(self.is_ranked, self.order), key=lambda name: name != self.selection.baseline))


class Carried(Struct, frozen=True):
    """What a node takes from one ring to the next."""

    progress: dict[str, Progress] = {}  # by view, or view@variant for a check
    restarted: bool = False  # and not finished since: no earlier weights may stand in


class Win(Struct, frozen=True):
    """A guard that a node passed. `pair` hashes all that its scores name, but their seeds."""

    ring: str
    node: str
    pair: str


class Lock(Struct, frozen=True):
    ring: str
    chain: str  # its first ring
    project: Project
    follows: str | None = None
    snapshot_in: str | None = None
    carried: dict[str, Carried] = {}
    restarts: dict[str, int | None] = {}  # node -> the step that a person sent it back to
    until_unix_s: float | None = None
    guard_seeds: tuple[int, ...] = ()
    pins: dict[str, Pin] = {}  # of the chain so far
    wins: tuple[Win, ...] = ()  # in this history, oldest first
    searched: tuple[str, ...] = ()  # the `data` of this ring's search views, and of all earlier ones
    seal_s: float = 0.0  # what the workspace's last seal took
    reserve_algorithm: int = 1
    shared: int = 0  # once abridged: so many first nodes of the earlier lock's `order` come before its own
    cost: float = 0.0  # what the chain's jobs have reported so far, in every fork
