"""Poses, transforms, footprints, paths and scans."""
