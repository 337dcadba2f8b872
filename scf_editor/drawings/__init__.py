"""Line drawings: their strokes, junctions and keypoints."""
