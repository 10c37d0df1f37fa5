import pytest

from terrain_discovery.nodes.ordering import LONGEST_STALL, OPENING, Lane, Merger


def lanes(*pacing):
    made = Merger()
    made.lanes += [Lane("imu"), Lane("joints")]
    for lane, sets_pace in zip(made.lanes, pacing, strict=True):
        lane.patience = LONGEST_STALL * sets_pace
    return made


def run(both, deliveries):
    """Deliver (received, lane, sent), and give (time released, topic, sent) for each message."""
    released = []
    for received, lane, sent in sorted(deliveries):
        both.lanes[lane].add(repr(sent).encode(), sent, received)
        released += [(received, m.topic, float(m.raw)) for m in both.release(received)]
    return released


def steady(lane, start, stop, skew=0.0):
    times = [100 + (tick + lane / 2) / 1000 for tick in range(start, stop)]
    return [(time + 1e-4, lane, time + skew) for time in times]


def test_a_stalled_topic_holds_the_other_back_until_it_catches_up():
    resent = [(101 + 1e-6 * n, 0, sent) for n, (_, _, sent) in enumerate(steady(0, 100, 1000))]
    released = run(lanes(True, True), steady(0, 0, 100) + resent + steady(1, 0, 1000))
    times = [sent for _, _, sent in released]
    assert len(times) == 2000
    assert max(max(times[:n]) - times[n] for n in range(1, 2000)) < 0.03


def test_a_pause_of_the_publisher_does_not_loosen_the_hold():
    before = [
        delivery for lane in (0, 1) for delivery in steady(lane, 0, 50) + steady(lane, 500, 505)
    ]
    released = run(lanes(True, True), before + steady(1, 505, 1000))
    assert max(sent for _, _, sent in released) < 100.54


def test_a_topics_late_first_messages_are_waited_for_briefly():
    resent = [(100.2 + 1e-6 * n, 0, sent) for n, (_, _, sent) in enumerate(steady(0, 0, 200))]
    times = [sent for _, _, sent in run(lanes(True, True), resent + steady(1, 0, 200))]
    assert max(max(times[:n]) - times[n] for n in range(1, len(times))) < 0.06
    alone = run(lanes(True, True), steady(1, 0, 1000))
    assert len(alone) == 1000 and alone[30][0] == pytest.approx(100 + OPENING, abs=0.01)


def test_the_tail_of_a_burst_is_not_held():
    burst = steady(0, 0, 50) + steady(1, 0, 50) + steady(0, 90, 91) + steady(1, 99, 100)
    assert len(run(lanes(True, True), burst)) == len(burst)


def test_a_topic_that_has_gone_quiet_is_waited_for_only_so_long():
    released = run(lanes(True, True), steady(0, 0, 100) + steady(1, 0, 5000))
    delays = [when - sent for when, _, sent in released]
    assert len(delays) == 5100
    assert max(delays) == pytest.approx(LONGEST_STALL, abs=0.05) and delays[-1] < 1e-3


def test_nothing_waits_for_a_topic_that_sets_no_pace():
    released = run(lanes(False, True), steady(0, 0, 100) + steady(1, 0, 1000))
    assert len(released) == 1100 and max(when - sent for when, _, sent in released) < 1e-3


@pytest.mark.parametrize("skew", [-3600, -1, 1, 3600])
def test_a_publisher_with_another_clock_delays_nothing(skew):
    deliveries = steady(0, 0, 500, skew) + steady(1, 0, 500)
    released = run(lanes(True, True), deliveries)
    assert [when for when, _, _ in released][4:] == sorted(d[0] for d in deliveries)[4:]


@pytest.mark.parametrize("step", [-3600, -5, 5, 3600])
def test_a_step_of_the_wall_clock_strands_nothing(step):
    both = lanes(True, True)
    later = steady(0, 100, 200) + steady(1, 100, 200)
    released = run(both, steady(0, 0, 50) + steady(1, 0, 100))
    released += run(both, [(received + step, lane, sent + step) for received, lane, sent in later])
    assert len(released) == 350
