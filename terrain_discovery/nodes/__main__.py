"""`python -m terrain_discovery.nodes feature_node --ros-args ...`, for use without `ros2 run`."""

import sys

from .main import clustering_node, feature_node, sim_node, view_node

NODES = {node.__name__: node for node in (feature_node, clustering_node, view_node, sim_node)}

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in NODES:
        sys.exit(f"Name the node to run: {', '.join(NODES)}.")
    sys.exit(NODES[sys.argv.pop(1)]())
