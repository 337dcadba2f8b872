"""What the Edges, Group, Sketch and Stimulus tasks derive from the document, and how each draws it.

Their solvers are imported by the jobs that use them, so that the window opens without them.
"""
