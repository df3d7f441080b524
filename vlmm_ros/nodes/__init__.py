"""Thin rclpy adapters around the stages."""
