import pytest

from jevctl.controller.sbatch_options import split_options
from jevctl.errors import UsageError


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--exclusive train.sh", "train.sh is no option"),
        ("-pgpu train.sh", "train.sh is no option"),
        ("--arr=1-9", "cannot work with --arr"),
    ],
)
def test_what_would_start_something_else_is_refused(options, said):
    with pytest.raises(UsageError, match=said):
        split_options(options)


def test_ordinary_options_pass():
    options = "-p gpu -N 1 -c8 --gres gpu:4 --exclude n1 --nodelist n2 --wait-all-nodes=1 --mem 8G --exclusive -H"
    assert split_options(options) == tuple(options.split())
