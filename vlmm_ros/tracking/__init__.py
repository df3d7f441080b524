"""Stable identities for hands, from camera frames or from any detector."""
