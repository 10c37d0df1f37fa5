"""What a user might write instead: `python -m benchmarks.plain_terrain TERRAINS OUT BAG...`."""

import sys
from pathlib import Path

import numpy as np
from rosbags.highlevel import AnyReader
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from .peers import hmm


def band_energies(bag):
    """Of each second of IMU and currents, at 100 Hz."""
    imu, currents = [], []
    with AnyReader([Path(bag)]) as reader:
        wanted = [c for c in reader.connections if c.msgtype.endswith(("Imu", "JointState"))]
        for connection, _, raw in reader.messages(wanted):
            message = reader.deserialize(raw, connection.msgtype)
            if connection.msgtype.endswith("Imu"):
                gyro, accel = message.angular_velocity, message.linear_acceleration
                imu.append((gyro.x, gyro.y, gyro.z, accel.x, accel.y, accel.z))
            else:
                currents.append(message.effort)
    seconds = min(len(imu), len(currents)) // 100
    windows = np.hstack([imu[: 100 * seconds], currents[: 100 * seconds]]).reshape(seconds, 100, -1)
    power = abs(np.fft.rfft(windows, axis=1)) ** 2
    return np.log(np.add.reduceat(power, [1, 3, 6, 12, 24], axis=1) + 1e-9).reshape(seconds, -1)


if __name__ == "__main__":
    terrains, out, *bags = sys.argv[1:]
    parts = [band_energies(bag) for bag in bags]
    samples = PCA(8).fit_transform(scale(np.vstack(parts)))
    np.savetxt(out, hmm(samples, int(terrains), list(map(len, parts))), fmt="%d")
