"""The NavigationServer: one Autopilot, joined to its inputs, for the nodes to share."""
