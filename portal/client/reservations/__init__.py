"""Keeps an agent off the paths that another role holds. When the portal does not answer, the work goes on."""
