"""From sensor arrays to strides, and from strides to terrain labels."""
