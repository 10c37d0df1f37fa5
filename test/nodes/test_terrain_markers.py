from std_msgs.msg import ColorRGBA
from support.ros import wait_until
from support.terrain_nodes import TerrainNodes, between
from visualization_msgs.msg import Marker, MarkerArray

from terrain_discovery.nodes.markers import rgba


def picture(ros, terrain_model, messages):
    """The markers that a latecomer gets after the walk, by namespace, and the strides' results."""
    nodes = TerrainNodes(ros, model_path=terrain_model)
    arrays = ros.listen("terrain/markers", MarkerArray)
    ros.replay(messages, 15)
    nodes.wait_for_stride(messages[-1][0])
    wait_until(lambda: any(m.text == "stale" for m in arrays[-1].markers), "the last picture")
    captions = {m.text for array in arrays for m in array.markers if m.ns == "name"}
    assert any(caption.endswith("%") for caption in captions)
    late = ros.listen("terrain/markers", MarkerArray)
    wait_until(lambda: late, "a picture for the latecomer")
    usable = [result for result in nodes.results if result["reason"] in ("", "unknown")]
    return {marker.ns: marker for marker in late[0].markers}, usable


def channels(colour: ColorRGBA):
    return [round(255 * value) for value in (colour.r, colour.g, colour.b, colour.a)]


def test_the_trail_follows_the_odometry_in_the_terrains_colours(
    ros, terrain_model, hexapod_walk, walking
):
    markers, results = picture(ros, terrain_model, between(walking, 0, 30))
    expected = [channels(rgba(int(result["terrain"]))) for result in results]
    trail = markers["trail"]
    assert trail.header.frame_id == "odom" and len(trail.points) >= len(results) - 1
    assert list(map(channels, trail.colors)) == expected[-len(trail.points) :]
    assert {(p.x, p.y) for p in trail.points} <= set(map(tuple, hexapod_walk.odom[:, :2]))
    assert list(map(channels, markers["features"].colors)) == expected


def test_without_odometry_all_but_the_trail_show(ros, terrain_model, walking):
    messages = [message for message in between(walking, 0, 20) if message[1] != "odom"]
    markers, results = picture(ros, terrain_model, messages)
    assert markers.pop("trail").action == Marker.DELETE
    assert {(m.action, m.header.frame_id) for m in markers.values()} == {(Marker.ADD, "base_link")}
    xs, ys = zip(*((p.x, p.y) for p in markers["plot frame"].points), strict=True)
    dots = markers["features"].points
    assert len(dots) == len(results)
    assert all(min(xs) < p.x < max(xs) and min(ys) < p.y < max(ys) for p in dots)
