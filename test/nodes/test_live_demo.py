import os
import re
import signal

import pytest

RUN = "from terrain_discovery.nodes.live_demo import main; exit(main())"


def test_the_third_lap_is_labelled_right_and_its_views_repeat(ros):
    demo = ros.python(RUN, "--time-scale", 20)
    assert demo.popen.wait(220) == 0, demo.log
    right, strides = map(int, re.search(r"(\d+) of (\d+) strides were right", demo.log).groups())
    assert strides > 120
    assert right >= 0.9 * strides
    assert int(re.search(r"Views: (\d+)%", demo.log)[1]) >= 60


def test_stopping_the_demo_ends_its_nodes(ros):
    demo = ros.python(f"import sys; sys.stdout.reconfigure(line_buffering=True); {RUN}")
    demo.wait_for("Lap 1").popen.send_signal(signal.SIGTERM)
    assert demo.wait() == 0
    assert "Traceback" not in demo.log
    with pytest.raises(ProcessLookupError):
        os.killpg(demo.popen.pid, 0)
