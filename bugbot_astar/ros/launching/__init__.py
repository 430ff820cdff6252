"""What the launch files need: the nodes' parameters, and RViz's view."""
