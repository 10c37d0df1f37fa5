import csv
import signal

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import Float32, Int32
from support import bags, tours
from support.ros import bag_messages, result_values, wait_until
from visualization_msgs.msg import MarkerArray

from terrain_discovery.cli.main import main
from terrain_discovery.record_buffer import is_saved_buffer, read_records
from terrain_discovery.views.images import BEARINGS
from terrain_discovery.views.model import ViewModel


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tour")
    poses, messages = tours.tour()
    return poses, bags.write(folder / "bag", messages)


def views_command(*arguments):
    assert main(["views", *map(str, arguments)]) == 0


def matched(model, bag, folder):
    views_command("match", model, bag, "--out", folder / "matched.csv")
    with open(folder / "matched.csv", newline="") as file:
        return list(csv.DictReader(file))


def results_of(ros):
    return ros.listen("view/id_stamped", DiagnosticArray, lambda m: int(result_values(m)["view"]))


def replay(ros, messages, results, count, rate=25):
    results.clear()
    ros.replay(messages, rate)
    wait_until(lambda: len(results) >= count, "a result for every scan")
    return list(results)


def test_a_bag_at_40_scans_a_second_gets_the_ids_of_views_match(ros, tour, tmp_path):
    _, bag = tour
    views_command("learn", bag, "--out", tmp_path)
    rows = matched(tmp_path / "view_model.npz", bag, tmp_path)
    node = ros.start("view_node", model_path=tmp_path / "view_model.npz").ready()
    ids = ros.listen("view/id", Int32, lambda message: message.data)
    distances = ros.listen("view/distance", Float32, lambda message: message.data)
    drawings = ros.listen("view/markers", MarkerArray, lambda message: message.markers)
    ros.replay(bag_messages(bag), rate=4)
    ros.diagnostic("view_node: scan", "silent")
    wait_until(lambda: len(ids) == len(distances) > len(rows), "-1 once the scanner is quiet")
    assert ids == [*(int(row["view"]) for row in rows), -1]
    assert distances[:-1] == pytest.approx([float(row["distance"]) for row in rows], abs=1e-3)

    last_view = f"view {ids[-2]}"
    outline, _ = next(each for each in reversed(drawings) if each and each[1].text == last_view)
    x, y = np.array([(point.x, point.y) for point in outline.points]).T
    assert outline.header.frame_id == "laser"
    typical = ViewModel.load(tmp_path / "view_model.npz").typical_scans[ids[-2]]
    returned = np.isfinite(typical)
    np.testing.assert_allclose(x + 1j * y, typical[returned] * np.exp(1j * BEARINGS[returned]))
    assert node.stop() == 0


def test_from_no_model_through_a_crash_to_views(ros, tour, tmp_path):
    poses, bag = tour
    messages, path = bag_messages(bag), tmp_path / "view_model.npz"
    node = ros.start("view_node", model_path=path).ready()
    refusal = ros.call("view/learn")
    assert not refusal.success and "at least 10 scans" in refusal.message
    results = results_of(ros)
    assert set(replay(ros, messages, results, len(poses))) == {-1}
    buffer = path.with_suffix(".buffer")
    wait_until(
        lambda: is_saved_buffer(buffer) and len(read_records(buffer)) == len(poses), "a save"
    )
    node.stop(signal.SIGKILL)

    views_command("learn", buffer, "--out", tmp_path / "offline")
    offline = ViewModel.load(tmp_path / "offline" / "view_model.npz")
    node = ros.start("view_node", "-r", "__ns:=/again", model_path=path).ready()
    assert f"on {len(poses)} scans" in ros.call("again/view/learn").message
    node.wait_for("Training finished")
    np.testing.assert_allclose(ViewModel.load(path).weights, offline.weights, atol=1e-3)
    assert ViewModel.load(path).graph.counts == offline.graph.counts != {}

    assert ros.call("again/view/reset").success
    assert not ros.call("again/view/learn").success
    assert path.exists()


def test_keep_learning_adds_views_by_itself_in_bounded_memory(ros, tour, tmp_path):
    scans, path = bag_messages(tour[1], ["/scan"]), tmp_path / "view_model.npz"
    node = ros.start("view_node", model_path=path, keep_learning=True, buffer_scans=250).ready()
    results = results_of(ros)
    replay(ros, scans[:50], results, 50)
    node.wait_for("Training finished")
    early = replay(ros, scans[:50:2], results, 25)
    assert min(early) >= 0
    replay(ros, scans[50:], results, len(scans) - 50)
    wait_until(lambda: len(ViewModel.load(path)) > 2 * len(set(early)), "the map to grow")
    later = [int(row["view"]) for row in matched(path, tour[1], tmp_path)]
    assert np.mean(np.equal(later[:50:2], early)) >= 0.7
    ros.diagnostic("view_node: buffer", "full at 250")


def test_two_scanners_give_one_id_and_the_loss_of_one_is_reported(ros, tour, tmp_path):
    poses = tour[0][:80]
    left = tours.scan_messages(poses, "/left", "left", yaw=0.785)
    right = tours.scan_messages(poses, "/right", "right", yaw=-0.785)
    bag = bags.write(tmp_path / "bag", tours.in_time_order(left + right))
    mounts, path = "['left 0 0 0.785', 'right 0 0 -0.785']", tmp_path / "view_model.npz"
    node = ros.start(
        "view_node", model_path=path, scan_topics="[left, right]", scanner_poses=mounts
    )
    node.ready()
    results = results_of(ros)
    replay(ros, bag_messages(bag), results, 80)
    ros.call("view/learn")
    node.wait_for("Training finished")
    views = replay(ros, bag_messages(bag), results, 80)
    assert len(views) == 80 and min(views) >= 0
    assert set(replay(ros, bag_messages(bag, ["/left"]), results, 50)) == {-1}
    ros.diagnostic("view_node: scans", "needs scans of -135 to 135 degrees")
