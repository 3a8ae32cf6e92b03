PYTHON ?= python3
VENV ?= .venv
TORCH := torch==2.13.0
DEMO := build/demo
export PATH := $(abspath $(VENV))/bin:$(PATH)

.PHONY: setup slurm test lint package demo bench

setup: $(VENV)/.ready

# torch comes first, or another package would pull in gigabytes of CUDA for a machine with no GPU.
# The CPU build is taken from pip's own sources if they have it, then from PyTorch's index.
$(VENV)/.ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	nvidia-smi -L >/dev/null 2>&1 \
	  || $(VENV)/bin/pip install -q '$(TORCH)+cpu' 2>/dev/null \
	  || $(VENV)/bin/pip install -q --retries 1 '$(TORCH)' --index-url https://download.pytorch.org/whl/cpu \
	  || echo "No CPU build of torch was found; taking the default one."
	$(VENV)/bin/pip install -q '$(TORCH)' -e '.[cover,jev,mlflow,dev]'
	touch $@

# Installs system packages, so it needs root and no other target calls it. Without it, Slurm's tests skip.
slurm:
	.ci/install-slurm

# The tests get llama.cpp from conda-forge, unless it is on PATH. Without it, those that need it skip.
test: setup
	-$(VENV)/bin/python tests/llama.py
	$(VENV)/bin/pytest -q -n 2 --dist worksteal

lint: setup
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

package: setup
	.ci/check-package

demo: setup
	rm -rf $(DEMO)
	jevctl init decision-model $(DEMO)
	jevctl -C $(DEMO) start --lock --detach
	@echo "Waiting for the training to get going, and then moving the cutoff forward."
	@while jevctl -C $(DEMO) status | grep -Eq '^r1 +searching' \
	  && ! jevctl -C $(DEMO) status | grep -Eq 'model .*step [1-9]'; do sleep 0.2; done
	jevctl -C $(DEMO) seal
	jevctl -C $(DEMO) status
	jevctl -C $(DEMO) continue --from last
	jevctl -C $(DEMO) lineage calibrate
	for node in evaluate rules ruled; do jevctl -C $(DEMO) logs $$node; done
	jevctl -C $(DEMO) verify

bench: setup
	$(VENV)/bin/python -m venv build/peers
	build/peers/bin/pip install -q -r benchmarks/peers.txt
	$(VENV)/bin/python benchmarks/run.py --peers build/peers/bin/python
