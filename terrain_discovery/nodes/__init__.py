"""Thin rclpy shells. The only package that imports ROS."""
