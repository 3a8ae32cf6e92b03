"""A user's training script, which draws on every kind of random state. It asks for wrap-up at step STOP_AT."""

import os
import random
import sys
from pathlib import Path

import numpy
import torch

from jevctl import job
from jevctl.integrations.pytorch import Batches, steps

rank, ranks = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
if torch.cuda.is_available() and ranks == 1:
    torch.set_default_device("cuda")
torch.manual_seed(0)
data = torch.randn(20, 8)
model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.BatchNorm1d(8), torch.nn.Dropout(), torch.nn.Linear(8, 1))
if ranks > 1:
    # With the same exit code, but without the interpreter's teardown, in which gloo's threads now and then abort.
    sys.exit = os._exit
    torch.distributed.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(model)
for seed in random.seed, numpy.random.seed, torch.manual_seed:
    seed(rank)
optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: numpy.cos(step / 10))

batches = Batches(len(data), batch_size=8, epochs=3, seed=job.seed())
for step in steps(len(batches), model=model, optimizer=optimizer, scheduler=scheduler):
    noise = random.gauss(0, 1) + numpy.random.normal()
    optimizer.zero_grad()
    (model(data[batches[step][rank::ranks]]) - noise).square().mean().backward()
    optimizer.step()
    scheduler.step()
    if rank == 0 and str(step + 1) == os.environ.get("STOP_AT"):
        Path(os.environ["JEVCTL_WRAP_UP"]).touch()

weights = {name: value.tolist() for name, value in model.state_dict().items()}
(job.output() / f"rank-{rank}").write_text(repr((weights, torch.get_num_threads())))
if ranks > 1:
    torch.distributed.barrier()
    sys.exit(0)
