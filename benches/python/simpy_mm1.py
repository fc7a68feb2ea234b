"""The model of `mm1.hl`, as SimPy's documentation would have it: a process for each job, and a resource."""

import random
from collections.abc import Generator

import simpy


def run(load: float, until: float, seed: int) -> float:
    """The mean sojourn of the jobs that were served."""
    environment, dice = simpy.Environment(), random.Random(seed)
    server = simpy.Resource(environment)
    count, total = 0, 0.0

    def job() -> Generator[simpy.Event, None, None]:
        nonlocal count, total
        born = environment.now
        with server.request() as turn:
            yield turn
            yield environment.timeout(dice.expovariate(1))
        count, total = count + 1, total + environment.now - born

    def arrivals() -> Generator[simpy.Event, None, None]:
        while True:
            yield environment.timeout(dice.expovariate(load))
            environment.process(job())

    environment.process(arrivals())
    environment.run(until)
    return total / count
