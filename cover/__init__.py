"""CoVer: code enforces the rules that it reads right, and a judge gets the rest."""

from jevctl.cover.asking import Asker
from jevctl.cover.compiling import compile_rules
from jevctl.cover.enforcing import Assessment, Enforcer
from jevctl.cover.gates import PAPER, Settings
from jevctl.cover.records import read_records
from jevctl.cover.rulebook import Rulebook
from jevctl.cover.rules import Field, Predicate, Rules, Source, read_rules

__all__ = [
    "PAPER",
    "Asker",
    "Assessment",
    "Enforcer",
    "Field",
    "Predicate",
    "Rulebook",
    "Rules",
    "Settings",
    "Source",
    "compile_rules",
    "read_records",
    "read_rules",
]
