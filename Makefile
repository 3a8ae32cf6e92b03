PYTHON ?= python3
VENV ?= .venv
TORCH := torch==2.13.0
DEMO := build/demo
PEERS := build/peers
export PATH := $(abspath $(VENV))/bin:$(PATH)

# torch comes first, or another package would pull in gigabytes of CUDA for a machine with no GPU.
# The CPU build is taken from pip's own sources if they have it, then from PyTorch's index.
install_torch = nvidia-smi -L >/dev/null 2>&1 \
  || $(1)/bin/pip install -q '$(TORCH)+cpu' 2>/dev/null \
  || $(1)/bin/pip install -q --retries 1 '$(TORCH)' --index-url https://download.pytorch.org/whl/cpu \
  || echo "No CPU build of torch was found; taking the default one."

.PHONY: setup slurm test lint package demo bench scale

# An editable install has no bytecode, and where Python may not write any, every command would compile its sources.
setup: $(VENV)/.ready
	$(VENV)/bin/python -m compileall -q controller cover jev jevctl ledger supervisor

$(VENV)/.ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(call install_torch,$(VENV))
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

# restic is taken from PATH, or else from Debian's package, unpacked beside the other peers.
$(PEERS)/.ready: benchmarks/peers.txt
	$(VENV)/bin/python -m venv $(PEERS)
	$(call install_torch,$(PEERS))
	$(PEERS)/bin/pip install -q '$(TORCH)' -r benchmarks/peers.txt
	cd $(PEERS) && if command -v restic; then ln -sf "$$(command -v restic)" bin/; \
	  else apt-get -q download restic && dpkg -x restic_*.deb restic && cp restic/usr/bin/restic bin/; fi
	touch $@

bench: setup $(PEERS)/.ready
	$(VENV)/bin/python benchmarks/run.py --peers $(PEERS)/bin
	$(VENV)/bin/python benchmarks/supervision.py

scale: setup
	$(VENV)/bin/python benchmarks/scale.py
	$(VENV)/bin/python benchmarks/cutoff.py
	$(VENV)/bin/python benchmarks/job_calls.py
