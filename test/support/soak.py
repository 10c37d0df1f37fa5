"""Hours of walking through the two nodes, with dropouts, time jumps and retraining."""

import math
from typing import NamedTuple

from support.terrain_nodes import TerrainNodes, between, resident_megabytes, shifted, walk_messages

from terrain_discovery.sim.scenario import Scenario
from terrain_discovery.sim.walk import simulate

LAP = 120


class Lap(NamedTuple):
    hours: float
    strides: int
    labelled: int
    trainings: int
    buffer_full: bool
    feature_megabytes: float
    clustering_megabytes: float


def soak(ros, hours, retrain_laps, **parameters):
    """As fast as the nodes go, at the lowest supported sensor rate. Gives the state at each lap."""
    grounds = ("linoleum", "grass", "snow")
    walk = walk_messages(simulate(Scenario(duration=LAP, grounds=grounds, stops=1, rate=25)))
    outage = {id(message) for message in between(walk, 30, 36)}
    variants = [
        walk,
        [m for m in walk if id(m) not in outage],
        [m for m in walk if id(m) not in outage or m[1] != "imu/data"],
        [m for m in walk if id(m) not in outage or m[1] != "joint_states"],
    ]
    nodes = TerrainNodes(ros, terrains=3, cluster_after=80, **parameters)
    laps, clock, strides, labelled = [], 0, 0, 0
    for lap in range(1, round(hours * 3600 / LAP) + 1):
        clock += {0: -1000, 3: 3600}.get(lap % 5, LAP)
        recorded = shifted(variants[lap % 4], clock)
        for start in range(0, LAP, 60):  # in pieces that the subscriptions' queues can hold
            piece = between(recorded, start, start + 60)
            ros.replay(piece, math.inf)
            nodes.wait_for_stride(piece[-1][0])
        if lap == 1:
            nodes.clustering.wait_for("Training finished")
        elif lap % retrain_laps == 0:
            ros.call("terrain/cluster")
        strides += len(nodes.results)
        labelled += sum(result["terrain"] != "-1" for result in nodes.results)
        nodes.results.clear()
        log = nodes.clustering.log
        memory = map(resident_megabytes, (nodes.feature, nodes.clustering))
        state = strides, labelled, log.count("Training finished"), "dropping the oldest" in log
        laps.append(Lap(lap * LAP / 3600, *state, *memory))
        assert "Training failed" not in log, log
    nodes.stop()
    return laps
